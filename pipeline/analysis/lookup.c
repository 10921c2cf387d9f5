#include "pipeline/analysis/lookup.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

#include <inttypes.h>

const struct function_record *lookup_function_before(const struct profile *profile,
                                                     const char *image, uint64_t address) {
    struct function_slice functions = profile_match(profile, function, 1, image);
    size_t rank = vec_rank(&functions, address, address);
    return rank ? &functions.items[rank - 1] : NULL;
}

struct inlining lookup_inlining(struct inlined_slice copies, const struct function_record *function,
                                uint64_t address) {
    copies.count = vec_rank(&copies, address, address);
    return (struct inlining){copies, function->address, address};
}

const struct inlined_record *lookup_next_inlined(struct inlining *inlining) {
    struct inlined_slice *left = &inlining->left;
    while (left->count && left->items[left->count - 1].address >= inlining->start) {
        const struct inlined_record *copy = &left->items[--left->count];
        if (inlining->address - copy->address < copy->size)
            return copy;
    }
    return NULL;
}

const char *lookup_source_name(const char *name, const char *origin) {
    const char *clone = strstr(name, " [clone ");
    if (clone)
        return intern_format("%.*s", (int)(clone - name), name);
    size_t size = strlen(origin);
    return size && string_starts_with(name, origin) && name[size] == '.' ? origin : name;
}

const char *lookup_bare_name(const char *image_path, uint64_t address) {
    /* The name of a memory dump already ends in the address at which it starts. */
    const char *name = path_basename(image_path), *start = strstr(name, "@0x");
    return intern_format("%.*s@0x%" PRIx64, (int)(start ? (size_t)(start - name) : strlen(name)),
                         name, address);
}

const char *lookup_image_label(const char *image_path) {
    const char *name = path_basename(image_path);
    return intern_format(*name == '[' ? "%s" : "[%s]", name);
}
