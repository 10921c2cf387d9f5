/* One machine function's words, each with the nodes of the source that it belongs to. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_PLACEMENT_H
#define TRACEMILL_AGGREGATE_STATEMENTS_PLACEMENT_H

#include "pipeline/analysis/lookup.h"
#include "stages/aggregate/statements/sources.h"

/* The machine function itself, which comes first, or one copy that is inlined into it. */
struct placed_copy {
    uint32_t outer;       /* the copy that it lies in */
    struct node_ref call; /* in `outer` */

    bool is_entered;
};

struct placed_word {
    struct node_ref at;
    struct position position;
    uint32_t copy;
    uint32_t first_marker, marker_count;
    uint32_t word;
    enum sign sign; /* 0 for data and padding */
    uint64_t count, jumps_in;
};

struct placed_marker {
    struct node_ref at;
    uint64_t view;
    enum sign sign;
};

struct placement {
    const struct statement_request *request;
    const struct outlined_sources *sources;
    struct image_code code;
    struct table jumps_in; /* by address */

    const struct function_record *function;
    bool is_from_llvm, has_markers;
    VEC(struct placed_word) words;
    VEC(struct placed_marker) markers;
    VEC(struct placed_copy) copies;
};

void placement_start(struct placement *placement, const struct statement_request *request,
                     const struct outlined_sources *sources);
/* False if none of the function's code is in an outline. */
bool placement_place(struct placement *placement, const struct function_record *function);
void placement_free(struct placement *placement);

static inline uint64_t placement_address(const struct placement *placement,
                                         const struct placed_word *word) {
    return placement->function->address +
           (uint64_t)(word - placement->words.items) * sizeof word->word;
}

/* NULL outside the function. */
static inline const struct placed_word *placement_word_at(const struct placement *placement,
                                                          uint64_t address) {
    uint64_t index = (address - placement->function->address) / sizeof(uint32_t);
    return index < placement->words.count ? &placement->words.items[index] : NULL;
}

#endif
