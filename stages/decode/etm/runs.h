/* Remembers runs: the atoms from one stated address to the next. Programs repeat few of them, so
 * one look-up and one addition mostly stand for a whole walk. */
#ifndef TRACEMILL_DECODE_ETM_RUNS_H
#define TRACEMILL_DECODE_ETM_RUNS_H

#include "stages/decode/etm/flow.h"

struct run {
    struct block *first, *landing;
    uint64_t atoms; /* with a 1 above the newest */
    uint64_t count; /* not yet in the blocks and edges */
};

struct runs {
    struct run recent[1 << RUN_BITS];
};

static inline struct run *runs_slot(struct runs *runs, const struct block *first, uint64_t atoms,
                                    const struct block *landing) {
    uint64_t mixed =
        (table_key(first) + (table_key(landing) << 17) + atoms * 0xff51afd7ed558ccdULL) *
        0x9e3779b97f4a7c15ULL;
    return &runs->recent[mixed >> (64 - RUN_BITS)];
}

/* Whether nothing but counting is left to do for a run that is remembered. */
static inline bool runs_apply_to(const struct flow *flow) {
    return flow->block && !flow->steps.count && !flow->timeline && flow->is_chosen &&
           flow->has_context && !flow->is_in_gap && !flow->gap_is_owed &&
           !(flow->view.variant & VARIANT_RETURN_STACK);
}

/* Does what flow_atoms() and then flow_address() do, and remembers the run if it may. */
void runs_walk(struct runs *runs, struct flow *flow, uint64_t atoms, unsigned count,
               uint64_t address);
/* Moves every count into the tally. */
void runs_flush(struct runs *runs, struct tally *tally);

#endif
