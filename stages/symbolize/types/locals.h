/* What a function's DIEs say of its variables and calls, those of inlined copies included. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_LOCALS_H
#define TRACEMILL_SYMBOLIZE_TYPES_LOCALS_H

#include "stages/symbolize/types/locations.h"
#include "stages/symbolize/types/type.h"

/* A run of `spans`. */
struct scope_spans {
    size_t first, count;
};

/* In `where`, a `type` starts at the address in `base`, plus `offset`. */
struct claim {
    struct scope_spans where;
    struct type *type;
    uint64_t offset;
    unsigned base; /* a register, or BASE_CFA */
    uint64_t size; /* of the type; set only in the frame */
};

struct claims {
    struct claim *items;
    size_t count, capacity;
};

struct locals {
    struct type_reader *reader;
    struct unit *unit;
    struct address_set spans; /* in no order */
    struct scope_spans code;  /* of the function; it is entered at the first */
    struct claims in_registers, in_frame;
    struct claims anywhere; /* the pointers to structures, with their scopes and no place */
    struct table callees;   /* a return address → the unit and, with 1, the offset of a DIE */
    struct table statics;   /* an address → a type */
};

void locals_read(struct locals *locals, struct type_reader *reader, const struct die *function);
void locals_free(struct locals *locals);
bool locals_spans_hold(const struct locals *locals, struct scope_spans where, uint64_t address);
/* The type that the call returns; NULL if there is none, or no telling. `target` may be 0. */
struct type *locals_returned(const struct locals *locals, uint64_t return_address, uint64_t target);
/* The type of the global or static variable that holds `address`, or NULL. */
struct type *locals_global(const struct locals *locals, uint64_t address, uint64_t *start);

#endif
