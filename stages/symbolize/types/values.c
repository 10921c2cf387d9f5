#include "stages/symbolize/types/values.h"

#include "pipeline/base/divisor.h"

_Static_assert(sizeof(struct value) == 4 * sizeof(uint64_t), "it has no padding to compare");

static uint64_t magnitude(uint64_t value) {
    return value >> 63 ? -value : value;
}

struct value value_of_type(struct type *type) {
    if (!type)
        return value_unknown(UNNAMED_NO_VARIABLE);
    struct type *target = type->kind == TYPE_POINTER ? type_target(type) : NULL;
    return target ? (struct value){target, .kind = VALUE_POINTER} : value_unknown(UNNAMED_UNTYPED);
}

struct reach value_reach(struct value value) {
    if (value.is_either && value.stride >> 63)
        value.offset += value.stride;
    uint64_t stride = magnitude(value.stride);
    return (struct reach){(int64_t)value.offset, stride < INT32_MAX ? stride : 1, value.is_either};
}

struct value value_sum(struct value left, struct value right) {
    if (left.kind == VALUE_PER_CPU || (left.kind == VALUE_NUMBER && right.kind != VALUE_PER_CPU)) {
        struct value other = left;
        left = right;
        right = other;
    }
    if (right.kind == VALUE_PER_CPU)
        return value_moved(left, right.offset);
    if (right.kind != VALUE_NUMBER)
        return value_unknown(UNNAMED_UNTYPED);
    struct value sum = value_moved(left, right.offset);
    if (!right.stride)
        return sum;
    if (left.kind == VALUE_NUMBER && (!left.stride || right.stride == 1))
        sum.reason = right.reason;
    if (!left.stride || (left.origin && left.origin == right.origin)) {
        sum.stride += right.stride;
        sum.origin = left.kind == VALUE_NUMBER ? right.origin : 0;
        sum.is_either = right.is_either && sum.stride;
    } else {
        sum.stride = common_divisor(left.stride, right.stride);
        sum.origin = sum.is_either = 0;
    }
    return sum;
}

struct value value_product(struct value left, struct value right) {
    if (left.kind != VALUE_NUMBER || right.kind != VALUE_NUMBER)
        return value_unknown(UNNAMED_UNTYPED);
    struct value product = right.stride ? right : left, factor = right.stride ? left : right;
    if (factor.stride)
        return (struct value){.stride = common_divisor(left.offset, left.stride) *
                                        common_divisor(right.offset, right.stride),
                              .reason = UNNAMED_NO_VARIABLE};
    product.offset *= factor.offset;
    product.stride *= factor.offset;
    return product;
}

/* The offset stays that of the first turn of a loop, which is sure to lie in the array. */
static struct value join_offsets(struct value left, struct value right) {
    uint64_t distance = right.offset - left.offset;
    struct value joined = left.stride || !right.stride ? left : right;
    joined.is_stale = left.is_stale && right.is_stale;
    joined.origin =
        left.origin == right.origin && !distance && left.stride == right.stride ? left.origin : 0;
    if (!left.stride && !right.stride) {
        joined.stride = distance;
        joined.is_either = distance;
    } else if (!left.stride || !right.stride) {
        uint64_t exact = left.stride ? distance : -distance;
        joined.is_either &= !exact || exact == joined.stride;
        joined.stride = joined.is_either ? joined.stride : common_divisor(joined.stride, distance);
    } else if (distance || left.stride != right.stride || !right.is_either) {
        joined.stride = common_divisor(common_divisor(left.stride, right.stride), distance);
        joined.is_either = false;
    }
    return joined;
}

/* A pointer that has gone on to a later element of an array is in one all the same. */
static struct value within_element(struct value pointer) {
    int64_t size = (int64_t)type_size(pointer.type), offset = (int64_t)pointer.offset;
    if (size && pointer.stride && !pointer.is_either &&
        magnitude(pointer.stride) % (uint64_t)size == 0)
        pointer.offset = (uint64_t)((offset % size + size) % size);
    return pointer;
}

static bool is_inside(struct value inner, struct value outer) {
    outer.offset -= inner.offset;
    return fields_hold(outer.type, (int64_t)outer.offset, inner.type) ||
           fields_hold(outer.type, (int64_t)within_element(outer).offset, inner.type);
}

/* The outermost type that both point into: a base class, a list's node, or just the scalar. */
static struct value join_pointers(struct value left, struct value right) {
    struct value inner = within_element(left);
    for (unsigned depth = 0; inner.type && depth < DEEPEST_TYPE; depth++) {
        if (is_inside(inner, right)) {
            struct value same = inner;
            same.stride = right.stride;
            same.is_either = right.is_either;
            return join_offsets(inner, same);
        }
        int64_t offset = (int64_t)inner.offset;
        inner.type = fields_step_in(inner.type, &offset);
        inner.offset = (uint64_t)offset;
    }
    return value_unknown(UNNAMED_PATHS_DIFFER);
}

struct value value_join(struct value left, struct value right) {
    if (left.kind == right.kind && type_equals(left.type, right.type))
        return join_offsets(left, right);
    if (left.is_stale != right.is_stale)
        return left.is_stale ? right : left;
    if (value_is_constant(left) || value_is_constant(right)) /* a null pointer */
        return value_is_constant(left) ? right : left;
    struct value joined = left.kind == VALUE_POINTER && right.kind == VALUE_POINTER
                              ? join_pointers(left, right)
                          : left.kind == VALUE_NUMBER  ? value_unknown(left.reason)
                          : right.kind == VALUE_NUMBER ? value_unknown(right.reason)
                                                       : value_unknown(UNNAMED_PATHS_DIFFER);
    joined.is_stale = left.is_stale;
    return joined;
}

bool value_implies(struct value pointer, struct value other) {
    return is_inside(other, pointer) ||
           (other.type->kind != TYPE_STRUCT && pointer.type->kind == TYPE_STRUCT &&
            type_size(other.type) == 1); /* a `char *` says nothing of what is there */
}
