/* Where the functions of each module lie, and how their frames unwind. A module's symbols and
 * tables are read when first needed. Not for several threads. */
#ifndef TRACEMILL_DECODE_UNWIND_LAYOUTS_H
#define TRACEMILL_DECODE_UNWIND_LAYOUTS_H

#include "stages/decode/context/modules.h"
#include "stages/decode/unwind/unwind_row.h"

enum span_kind {
    SPAN_FUNCTION,
    SPAN_PIECE,   /* the cold part of a function */
    SPAN_STUBS,   /* a whole PLT */
    SPAN_UNKNOWN, /* the code between the others */
};

struct function_span {
    uint64_t start, end;
    enum span_kind kind;
};

struct frame_facts {
    bool hides_caller; /* as in `struct frame_state` */
    bool has_row;
    struct unwind_row row; /* valid if `has_row` */
};

struct layouts {
    struct modules *modules;
    struct table by_module, facts_by_location;
};

/* The location is in its module's file. */
struct function_span layouts_function_at(struct layouts *layouts, struct location location);
/* Whether the location is in a file at hand in which nothing says where its function starts. In A64
 * code the calls say so. */
bool layouts_lack_bounds(struct layouts *layouts, struct location location);
/* From the unwind tables, or else from the function's own code. Never NULL. */
const struct frame_facts *layouts_frame_at(struct layouts *layouts, struct location location);
void layouts_free(struct layouts *layouts);

#endif
