#include "stages/symbolize/types/fields.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

/* Unions make a search branch. */
enum { MOST_STEPS = 500, MOST_ALTERNATIVES = 3 };

struct search {
    uint64_t size;
    bool wants_path;
    unsigned steps;
};

static int64_t modulo(int64_t value, uint64_t size) {
    int64_t rest = value % (int64_t)size;
    return rest < 0 ? rest + (int64_t)size : rest;
}

/* A last member that runs on past the end: `[]`, `[0]`, or the older `[1]`. */
static bool is_open(const struct members *members, const struct member *member) {
    struct type *type = member->type;
    if (member != vec_last(members))
        return false;
    for (unsigned depth = 0; depth < DEEPEST_TYPE && type_members(type)->count; depth++)
        type = vec_last(type_members(type))->type;
    return type->kind == TYPE_ARRAY && type_size(type) <= type_size(type_target(type));
}

static bool covers(const struct members *members, const struct member *member, uint64_t offset) {
    return offset >= member->offset &&
           (offset - member->offset < member->size || is_open(members, member));
}

static const char *prefixed(const char *name, const char *path) {
    if (!name || !path)
        return path;
    const char *dot = *path && *path != '[' ? "." : "", *bar = strchr(path, '|');
    if (!bar)
        return string_equals(path, "…") ? path : intern_format("%s%s%s", name, dot, path);
    return intern_format("%s%s%.*s|%s", name, dot, (int)(bar - path), path,
                         prefixed(name, bar + 1));
}

static struct field_place descend(struct search *search, struct type *type, uint64_t offset,
                                  uint64_t stride, unsigned depth);

static struct field_place descend_array(struct search *search, struct type *array, uint64_t offset,
                                        uint64_t stride, unsigned depth) {
    struct type *element = type_target(array);
    uint64_t size = type_size(element);
    if (!size)
        return (struct field_place){UNNAMED_INCOMPLETE};
    bool is_its_index = stride && stride % size == 0;
    struct field_place place =
        descend(search, element, offset % size, is_its_index ? 0 : stride, depth + 1);
    if (is_its_index) {
        place.element = element;
        place.element_offset = offset % size;
        place.element_path = place.path;
    }
    place.path = prefixed("[]", place.path);
    place.offset = stride ? offset % stride : offset;
    place.stride = stride;
    if (stride)
        place.choices =
            type_size(array) <= size ? 0 : (type_size(array) - place.offset + stride - 1) / stride;
    return place;
}

/* One that is the whole of the access outranks one that is a part, or holds it. */
static unsigned rank_of(const struct field_place *place) {
    return place->reason ? 0 : place->leaf ? 2 : 1;
}

/* What is loaded and then followed can only have been a pointer. */
static struct type *leaf_of_either(struct type *left, struct type *right) {
    if (!left || !right || left->kind != right->kind)
        return left && left->kind == TYPE_POINTER ? left : right;
    return type_equals(left, right) || left->kind != TYPE_POINTER ? left : NULL;
}

static struct field_place descend_struct(struct search *search, struct type *type, uint64_t offset,
                                         uint64_t stride, unsigned depth) {
    const struct members *members = type_members(type);
    struct field_place best = {stride ? UNNAMED_INDEX : UNNAMED_OUTSIDE};
    unsigned alternatives = 0;
    bool has_rival_pointers = false;
    vec_each (member, members) {
        /* A bit field is loaded with its neighbours. */
        bool is_touched = member->bits && !stride && member->offset < offset + search->size &&
                          offset < member->offset + member->size && (!alternatives || !best.leaf);
        if (!is_touched && (member->bits || !covers(members, member, offset)))
            continue;
        struct field_place place =
            is_touched ? (struct field_place){.path = search->wants_path ? intern("") : NULL,
                                              .choices = 1,
                                              .is_bit_field = true}
                       : descend(search, member->type, offset - member->offset, stride, depth + 1);
        place.offset = is_touched ? offset : place.offset + member->offset;
        place.path = prefixed(member->name, place.path);
        if (rank_of(&place) > rank_of(&best)) {
            best = place;
            alternatives = 1;
        } else if (rank_of(&place) && rank_of(&place) == rank_of(&best)) {
            if (++alternatives <= MOST_ALTERNATIVES + 1 && best.path)
                best.path = intern_format("%s|%s", best.path,
                                          alternatives > MOST_ALTERNATIVES ? "…" : place.path);
            struct type *leaf = leaf_of_either(best.leaf, place.leaf);
            has_rival_pointers |= best.leaf && !leaf;
            best.leaf = leaf ? leaf : best.leaf;
        } else if (place.reason == UNNAMED_INCOMPLETE && best.reason) {
            best.reason = place.reason;
        }
    }
    best.is_in_union |= type->tag == DW_TAG_union_type;
    best.leaf = has_rival_pointers ? NULL : best.leaf;
    return best;
}

static struct field_place descend(struct search *search, struct type *type, uint64_t offset,
                                  uint64_t stride, unsigned depth) {
    if (depth > DEEPEST_TYPE || ++search->steps > MOST_STEPS)
        return (struct field_place){UNNAMED_INCOMPLETE};
    if (type->kind == TYPE_ARRAY)
        return descend_array(search, type, offset, stride, depth);
    if (type->kind == TYPE_STRUCT)
        return descend_struct(search, type, offset, stride, depth);
    return (struct field_place){stride ? UNNAMED_INDEX : UNNAMED_NOT,
                                .path = search->wants_path ? intern("") : NULL, .offset = offset,
                                .choices = 1,
                                .leaf = !offset && type_size(type) == search->size ? type : NULL};
}

/* Two fields that the code chooses between, as `left` and `right`. */
static struct field_place find_either(struct search *search, struct type *type, uint64_t offset,
                                      uint64_t stride) {
    struct field_place first = descend(search, type, offset, 0, 0),
                       second = descend(search, type, offset + stride, 0, 0);
    if (first.reason || second.reason)
        return (struct field_place){UNNAMED_INDEX};
    first.leaf = first.element = type_equals(first.leaf, second.leaf) ? first.leaf : NULL;
    if (first.path && first.path != second.path)
        first.path = intern_format("%s|%s", first.path, second.path);
    first.stride = stride;
    first.choices = 2;
    return first;
}

static struct field_place find_in(struct search *search, struct type *type, struct reach reach,
                                  bool is_in_array) {
    uint64_t size = type_size(type);
    const struct members *members = type_members(type);
    bool has_open_end = members->count && is_open(members, vec_last(members));
    if (reach.stride % size == 0 && !has_open_end) {
        /* Past a lone structure lies what a cast made of it, as likely as its next element. */
        if (reach.stride || is_in_array || type->kind != TYPE_STRUCT)
            reach.offset = modulo(reach.offset, size);
        reach.stride = 0;
    }
    /* Code such as `keys[count - 1]` starts one element before its array. */
    struct field_place place = {reach.stride ? UNNAMED_INDEX : UNNAMED_OUTSIDE};
    for (uint64_t turn = 0; place.reason && turn <= (reach.stride && !reach.is_either); turn++) {
        int64_t offset = (int64_t)((uint64_t)reach.offset + turn * reach.stride);
        if (offset >= 0 && offset < INT32_MAX && ((uint64_t)offset < size || has_open_end))
            place = descend(search, type, (uint64_t)offset, reach.stride, 0);
    }
    if (reach.is_either && reach.stride && reach.offset >= 0 && (uint64_t)reach.offset < size)
        place = find_either(search, type, (uint64_t)reach.offset, reach.stride);
    return place;
}

struct field_place fields_find(struct type *type, struct reach reach, uint64_t size,
                               bool wants_path) {
    bool is_in_array = false;
    for (unsigned depth = 0; type && type->kind == TYPE_ARRAY && depth < DEEPEST_TYPE; depth++) {
        type = type_target(type);
        is_in_array = true;
    }
    if (!type || !type_size(type))
        return (struct field_place){type ? UNNAMED_INCOMPLETE : UNNAMED_UNTYPED};
    struct field_place place =
        find_in(&(struct search){size, wants_path}, type, reach, is_in_array);
    place.type = type;
    return place;
}

static bool holds(struct type *outer, uint64_t offset, struct type *inner, unsigned *steps) {
    if (!offset && type_equals(outer, inner))
        return true;
    if (++*steps > MOST_STEPS)
        return false;
    if (outer->kind == TYPE_ARRAY) {
        uint64_t size = type_size(type_target(outer));
        return size && holds(type_target(outer), offset % size, inner, steps);
    }
    const struct members *members = type_members(outer);
    vec_each (member, members)
        if (covers(members, member, offset) &&
            holds(member->type, offset - member->offset, inner, steps))
            return true;
    return false;
}

bool fields_hold(struct type *outer, int64_t offset, struct type *inner) {
    unsigned steps = 0;
    return offset >= 0 && holds(outer, (uint64_t)offset, inner, &steps);
}

struct type *fields_step_in(struct type *type, int64_t *offset) {
    if (type->kind == TYPE_ARRAY && type_size(type_target(type))) {
        *offset = modulo(*offset, type_size(type_target(type)));
        return type_target(type);
    }
    const struct members *members = type_members(type);
    const struct member *found = NULL;
    vec_each (member, members) /* an empty base class shares its place with a larger member */
        if (*offset >= 0 && covers(members, member, (uint64_t)*offset) &&
            (!found || member->size > found->size))
            found = member;
    if (!found)
        return NULL;
    *offset -= (int64_t)found->offset;
    return found->type;
}
