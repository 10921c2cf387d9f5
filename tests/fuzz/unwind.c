/* The tables that are read out of ELF files: unwinding, and a kernel's relocations and patches. */
#include "pipeline/base/intern.h"
#include "pipeline/image/kernel/module.h"
#include "pipeline/image/kernel/patch_sites.h"
#include "stages/decode/unwind/cfi_program.h"
#include "tests/fuzz/support/harness.h"

#include <elf.h>

static void run_programs(const struct image *image,
                         void (*read)(struct cfi *, const struct image *)) {
    struct cfi cfi = {0};
    struct unwind_row row;
    read(&cfi, image);
    vec_each (entry, &cfi.entries) {
        const struct cfi_entry *found = cfi_entry_at(&cfi, entry->end - 1);
        if (found)
            cfi_row_at(&cfi, found, entry->end - 1, &row);
    }
    cfi_free(&cfi);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct image *image = image_open(harness_file((struct bytes){data, size}));
    if (!image)
        return 0;
    run_programs(image, cfi_read_eh_frame);
    run_programs(image, cfi_read_debug_frame);
    struct image *linked = image->type == ET_REL
                               ? kernel_module_link(image, &(struct kallsyms){0}, intern("module"))
                               : NULL;
    struct address_set sites = {0};
    patch_sites_find(linked ? linked : image, &sites);
    vec_free(&sites);
    image_close(linked);
    image_close(image);
    return 0;
}
