#include "pipeline/image/data_objects.h"

#include <elf.h>

/* Of the names for one address the largest comes first, then the one that a programmer would use.
 */
static int compare_objects(const void *left, const void *right) {
    const struct data_object *a = left, *b = right;
    int order = compare_u64(a->address, b->address);
    order = order ? order : compare_u64(b->end, a->end);
    order = order ? order : compare_u64(strspn(a->name, "_"), strspn(b->name, "_"));
    return order ? order : strcmp(a->name, b->name);
}

static void add_variables(const struct image *image, struct data_objects *variables) {
    struct symbols symbols = {0};
    image_add_symbols(image, &symbols);
    vec_each (symbol, &symbols)
        if (symbol->type == STT_OBJECT && symbol->size && *symbol->name &&
            symbol->section < image->sections.count &&
            image->sections.items[symbol->section].flags & SHF_ALLOC)
            vec_push(variables,
                     (struct data_object){symbol->address, span_end(symbol->address, symbol->size),
                                          symbol->name, true});
    vec_free(&symbols);
}

static uint64_t tiled_up_to(const struct data_objects *objects) {
    return objects->count ? vec_last(objects)->end : 0;
}

/* Adds what lies past the objects so far. */
static void extend(struct data_objects *objects, struct data_object object) {
    object.address = tiled_up_to(objects);
    if (object.address < object.end)
        vec_push(objects, object);
}

static void fill_gap(struct data_objects *objects, const struct data_objects *sections,
                     size_t *next, uint64_t end) {
    for (; *next < sections->count && sections->items[*next].address < end; ++*next) {
        const struct data_object *section = &sections->items[*next];
        extend(objects, (struct data_object){.end = section->address});
        extend(objects,
               (struct data_object){.end = min_u64(section->end, end), .name = section->name});
        if (section->end > end)
            break;
    }
    extend(objects, (struct data_object){.end = end});
}

struct data_objects data_objects_of(const struct image *image, const struct image *debug) {
    struct data_objects variables = {0}, sections = {0}, objects = {0};
    add_variables(image, &variables);
    if (debug && debug != image)
        add_variables(debug, &variables);
    vec_each (section, &image->sections)
        if ((section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC && section->name)
            vec_push(&sections, (struct data_object){section->address,
                                                     span_end(section->address, section->size),
                                                     section->name});
    vec_sort(&variables, compare_objects);
    vec_sort(&sections, compare_objects);
    size_t next = 0;
    vec_each (variable, &variables) {
        fill_gap(&objects, &sections, &next, variable->address);
        extend(&objects, *variable);
    }
    fill_gap(&objects, &sections, &next, UINT64_MAX);
    vec_free(&variables);
    vec_free(&sections);
    return objects;
}
