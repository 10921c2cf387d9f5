#include "pipeline/image/find/this_machine.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text_file.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

enum { MOST_BYTES = 4096 };

/* Such files state no size, so they cannot be mapped. */
static struct bytes read_small(const char *path, uint8_t buffer[MOST_BYTES]) {
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(buffer, 1, MOST_BYTES, file) : 0;
    if (file)
        fclose(file);
    return (struct bytes){buffer, size};
}

const char *this_machine_boot(void) {
    uint8_t buffer[MOST_BYTES];
    struct bytes text = read_small("/proc/sys/kernel/random/boot_id", buffer), line = {0};
    text_file_take_line(&text, &line);
    return intern_bytes(line);
}

bool this_machine_is_in_boot(const char *boot) {
    return boot && *boot && string_equals(boot, this_machine_boot());
}

const char *this_machine_kernel_id(void) {
    uint8_t buffer[MOST_BYTES];
    return image_build_id_in(read_small("/sys/kernel/notes", buffer), 4);
}

struct image *this_machine_vdso(void) {
    const ElfW(Ehdr) *header = table_pointer(getauxval(AT_SYSINFO_EHDR));
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return image_borrow((struct bytes){(const uint8_t *)header, size}, "the running kernel");
}
