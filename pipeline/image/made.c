/* Images that are made in memory, not read from a file as they are. */
#include "pipeline/image/image.h"

#include "pipeline/base/intern.h"

#include <elf.h>
#include <sys/mman.h>

struct image *image_of_code(struct bytes code, uint64_t address, const char *location) {
    struct image *image = memory_zeroed(1, sizeof *image);
    code.size = min_u64(code.size, UINT64_MAX - address);
    *image = (struct image){intern(location), intern(""),     code,
                            EM_AARCH64,       ET_EXEC,        true,
                            address,          .is_raw = true, .borrows_content = true};
    vec_push(&image->segments, (struct segment){address, 0, code.size, code.size, true});
    vec_push(&image->sections, (struct section){""});
    vec_push(&image->sections,
             (struct section){".text", address, code.size, SHF_ALLOC | SHF_EXECINSTR, SHT_PROGBITS,
                              .content = code});
    return image;
}

/* Only the parts that may be written are copied: a whole vmlinux can be a gigabyte. */
static bool may_change(const struct image *image, const struct section *section) {
    return image->type == ET_REL || section->flags & SHF_EXECINSTR;
}

static struct bytes copy_content(const struct image *file) {
    size_t size = file->content.size;
    uint8_t *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return (struct bytes){0};
    struct address_set needed = {0};
    vec_each (segment, &file->segments)
        if (segment->size)
            address_set_add(&needed, segment->offset, segment->offset + segment->size);
    vec_each (section, &file->sections)
        if (may_change(file, section) && section->content.size)
            address_set_add(&needed, (uint64_t)(section->content.data - file->content.data),
                            (uint64_t)(section->content.data - file->content.data) +
                                section->content.size);
    address_set_join(&needed);
    vec_each (span, &needed)
        memcpy(copy + span->start, file->content.data + span->start, span->end - span->start);
    vec_free(&needed);
    return (struct bytes){copy, size};
}

struct image *image_writable_copy(const struct image *file) {
    struct bytes content = copy_content(file);
    if (!content.size)
        return NULL;
    struct image *image = memory_zeroed(1, sizeof *image);
    *image = (struct image){file->location, file->build_id,  content,    file->machine,
                            file->type,     file->is_64_bit, file->entry};
    vec_each (segment, &file->segments)
        vec_push(&image->segments, *segment);
    vec_each (section, &file->sections) {
        vec_push(&image->sections, *section);
        if (may_change(file, section) && section->content.size)
            vec_last(&image->sections)->content.data =
                content.data + (section->content.data - file->content.data);
    }
    return image;
}
