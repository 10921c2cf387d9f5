#include "stages/symbolize/types/library.h"

#include "pipeline/analysis/data_accesses.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/symbolize/types/die_index.h"

struct type *library_node_of(struct type *iterator) {
    static const struct {
        const char *iterator, *node;
    } kinds[] = {{"_Rb_tree_iterator<", "_Rb_tree_node<"},
                 {"_Rb_tree_const_iterator<", "_Rb_tree_node<"},
                 {"_List_iterator<", "_List_node<"},
                 {"_List_const_iterator<", "_List_node<"},
                 {"_Fwd_list_iterator<", "_Fwd_list_node<"},
                 {"_Fwd_list_const_iterator<", "_Fwd_list_node<"}};
    const char *name = iterator->kind == TYPE_STRUCT ? iterator->name : NULL;
    for (size_t i = 0; name && *name == '_' && i < COUNT_OF(kinds); i++) {
        if (!string_starts_with(name, kinds[i].iterator))
            continue;
        name = intern_format("%s%s", kinds[i].node, name + strlen(kinds[i].iterator));
        return type_at(iterator->reader,
                       index_find_definition(iterator->reader, iterator->declared, name));
    }
    return NULL;
}

struct field_place library_look_through(struct field_place place, uint64_t size) {
    if (place.reason || !data_type_is_of_library(type_name(place.type)))
        return place;
    /* A smart pointer or an atomic is no more than what it wraps. */
    if (place.leaf && type_size(place.type) == size)
        return fields_find(place.leaf, (struct reach){0}, size, true);
    struct type *inner = place.type;
    int64_t offset = (int64_t)place.offset;
    bool is_in_array = false;
    for (unsigned depth = 0; depth < DEEPEST_TYPE; depth++) {
        is_in_array |= inner->kind == TYPE_ARRAY;
        if (!(inner = fields_step_in(inner, &offset)))
            break;
        if (inner->kind != TYPE_STRUCT || !inner->name || data_type_is_of_library(type_name(inner)))
            continue;
        /* Otherwise the other choice may lie in another member. */
        if (place.choices == 2 && !is_in_array)
            break;
        struct field_place own =
            fields_find(inner, (struct reach){offset, place.stride}, size, true);
        return own.reason ? place : own;
    }
    return place;
}
