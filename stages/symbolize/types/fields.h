/* What lies at an offset from a pointer to a type. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_FIELDS_H
#define TRACEMILL_SYMBOLIZE_TYPES_FIELDS_H

#include "stages/symbolize/types/type.h"

/* `offset`, plus some multiple of `stride`: 0 or 1 times it if `is_either`. */
struct reach {
    int64_t offset;
    uint64_t stride;
    bool is_either;
};

/* The members are those of the DATA_ACCESS record. */
struct field_place {
    enum unnamed_reason reason;
    struct type *type, *element;
    const char *path, *element_path; /* interned; NULL unless they were asked for */
    uint64_t offset, stride, choices, element_offset;
    struct type *leaf; /* the scalar or pointer that the access is of, if it is of one exactly */
    bool is_bit_field, is_in_union;
};

struct field_place fields_find(struct type *type, struct reach reach, uint64_t size,
                               bool wants_path);
/* Whether an `inner` starts at that offset in `outer`, which may be `inner` itself. */
bool fields_hold(struct type *outer, int64_t offset, struct type *inner);
/* The one member or element that holds `*offset`, which becomes an offset in it; else NULL. */
struct type *fields_step_in(struct type *type, int64_t *offset);

#endif
