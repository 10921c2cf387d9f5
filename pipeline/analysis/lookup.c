#include "pipeline/analysis/lookup.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

#include <fnmatch.h>
#include <inttypes.h>

struct image_code lookup_code(const struct profile *profile, const char *image) {
    return (struct image_code){profile_match(profile, function, 1, image),
                               profile_match(profile, row, 1, image),
                               profile_match(profile, inlined, 1, image)};
}

uint64_t lookup_function_end(struct function_slice functions,
                             const struct function_record *function) {
    bool is_last = function == vec_last(&functions);
    return min_u64(span_end(function->address, max_u64(function->size, 1)),
                   is_last ? UINT64_MAX : function[1].address);
}

const struct function_record *lookup_function_in(struct function_slice functions,
                                                 uint64_t address) {
    size_t rank = vec_rank(&functions, address, address);
    const struct function_record *function = rank ? &functions.items[rank - 1] : NULL;
    return function && address < lookup_function_end(functions, function) ? function : NULL;
}

const struct function_record *lookup_function(const struct profile *profile, const char *image,
                                              uint64_t address) {
    return lookup_function_in(profile_match(profile, function, 1, image), address);
}

const struct row_record *lookup_row_in(struct row_slice rows, uint64_t address) {
    size_t rank = vec_rank(&rows, address, address);
    const struct row_record *row = rank ? &rows.items[rank - 1] : NULL;
    return row && row->line && address - row->address < row->size ? row : NULL;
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

const struct variable_record *lookup_variable(const struct profile *profile, const char *image,
                                              uint64_t address) {
    struct variable_slice all = profile_match(profile, variable, 1, image);
    size_t rank = all.count ? vec_rank(&all, address, address) : 0;
    const struct variable_record *variable = rank ? &all.items[rank - 1] : NULL;
    return variable && address - variable->address < variable->size ? variable : NULL;
}

bool lookup_name_matches(const char *glob, const char *name) {
    return string_equals(glob, name) || fnmatch(glob, name, 0) == 0 ||
           (strchr(name, '(') && fnmatch(intern_format("%s(*", glob), name, 0) == 0);
}
