/* What is known of the value in a register, and the arithmetic on that. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_VALUES_H
#define TRACEMILL_SYMBOLIZE_TYPES_VALUES_H

#include "stages/symbolize/types/fields.h"

enum value_kind {
    VALUE_NUMBER,  /* from 0 */
    VALUE_ADDRESS, /* from the image's address 0 */
    VALUE_POINTER, /* from the start of a `type` */
    VALUE_FRAME,   /* from the stack pointer at the function's entry */
    VALUE_PER_CPU, /* the distance from a kernel's per-CPU variable to one CPU's copy */
};

/* `offset + stride * N`. A value of which nothing is known is a number with a stride of 1. */
struct value {
    struct type *type;
    uint64_t offset, stride;
    uint32_t origin; /* numbers with one origin have the same N; 0 for none */
    uint8_t kind;
    uint8_t reason; /* enum unnamed_reason: what to say if a number is used as an address */
    bool is_either; /* N is 0 or 1 */
    bool is_stale;  /* a call may have overwritten it, and then nothing uses it */
};

static inline struct value value_unknown(enum unnamed_reason reason) {
    return (struct value){.stride = 1, .reason = (uint8_t)reason};
}

static inline struct value value_constant(uint64_t number) {
    return (struct value){.offset = number, .reason = UNNAMED_NO_VARIABLE};
}

static inline bool value_is_constant(struct value value) {
    return value.kind == VALUE_NUMBER && !value.stride;
}

static inline bool value_is_null(struct value value) {
    return value_is_constant(value) && !value.offset && !value.is_stale;
}

static inline bool value_is_same(const struct value *left, const struct value *right) {
    return memcmp(left, right, sizeof *left) == 0;
}

static inline struct value value_moved(struct value value, uint64_t distance) {
    value.offset += distance;
    return value;
}

/* A value of that type, which may be NULL. */
struct value value_of_type(struct type *type);
struct reach value_reach(struct value value);

struct value value_sum(struct value left, struct value right);
struct value value_product(struct value left, struct value right);
/* What holds of both. `left` is the one that was there first. */
struct value value_join(struct value left, struct value right);
/* Whether a pointer says all that `other`, another account of the same address, does. */
bool value_implies(struct value pointer, struct value other);

#endif
