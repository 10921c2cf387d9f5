/* The code that ran in some windows of the trace, summed by block. */
#ifndef TRACEMILL_DECODE_CALLTREE_EXCERPTS_H
#define TRACEMILL_DECODE_CALLTREE_EXCERPTS_H

#include "stages/decode/calltree/durations.h"

struct excerpt_sums {
    uint64_t instructions, millicycles;
};

struct excerpt {
    struct window window;
    struct table blocks; /* (module, address): a struct excerpt_sums */
    uint64_t instructions;
};

struct excerpts {
    struct excerpt *items;
    size_t count, capacity;
};

/* Fills in all but their windows. Only the fragments that those touch are decoded. */
void excerpts_read(struct excerpts *excerpts, const struct turns *turns,
                   const struct replay *replay);
void excerpts_free(struct excerpts *excerpts);

static inline struct location excerpt_location(const struct table_entry *block) {
    return (struct location){table_pointer(block->first), block->second, true};
}

static inline void excerpt_add(struct excerpt_sums *sums, const struct excerpt_sums *more) {
    sums->instructions += more->instructions;
    sums->millicycles += more->millicycles;
}

#endif
