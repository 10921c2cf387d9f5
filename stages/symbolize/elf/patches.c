#include "stages/symbolize/elf/patches.h"

#include "pipeline/image/a64.h"

#include <elf.h>

void patches_write(const char *identity, const struct image *image, uint64_t start, uint64_t end,
                   struct writer *out) {
    /* In a module, linking changes far more words than patching does. */
    if (!image->original || image->original->type == ET_REL)
        return;
    struct bytes ran = image_bytes_at(image, start), built = image_bytes_at(image->original, start);
    for (size_t at = 0; at + A64_WIDTH <= min_u64(end - start, min_u64(ran.size, built.size));
         at += A64_WIDTH)
        if (load_u32(ran.data + at) != load_u32(built.data + at))
            writer_emit(out, patch, identity, start + at, load_u32(built.data + at));
}
