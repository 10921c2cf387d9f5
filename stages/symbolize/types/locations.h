/* Where a variable is: location lists, and those expressions that come to a place and an offset. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_LOCATIONS_H
#define TRACEMILL_SYMBOLIZE_TYPES_LOCATIONS_H

#include "stages/symbolize/dwarf/format/die.h"

/* DWARF numbers X0 to X30 and SP as instructions do. */
enum { FRAME_POINTER = 29, STACK_POINTER = 31, REGISTERS };
enum { BASE_FRAME = REGISTERS, BASE_CFA, BASE_IMAGE, BASE_UNKNOWN };

/* Of one piece of a variable. */
struct location {
    unsigned base; /* a register, or BASE_* */
    uint64_t offset;
    bool is_value;  /* base plus offset is the piece itself, and not its address */
    uint64_t piece; /* its offset in the variable */
};

/* Takes one piece. `*next_piece` starts as 0. */
bool location_next(struct cursor *expression, const struct unit *unit, struct location *location,
                   uint64_t *next_piece);
/* The first piece of an attribute that is an expression. */
struct location location_of(const struct die *die, enum attribute name);

struct location_list {
    const struct unit *unit;
    struct cursor rest;
    uint64_t base;
};

/* For a DW_AT_location that is no expression. */
struct location_list location_list_of(const struct die *die);
bool location_list_next(struct location_list *list, struct address_span *span,
                        struct bytes *expression);

#endif
