/* One worker's sums of the flow. Every addition has a weight, so that -1 takes a decode back. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_TALLY_H
#define TRACEMILL_DECODE_ETM_FLOW_TALLY_H

#include "stages/decode/etm/flow/event.h"

enum figure {
    FIGURE_BYTES,
    FIGURE_FAST_FRAGMENTS,
    FIGURE_OPENCSD_FRAGMENTS,
    FIGURE_GAPS,
    FIGURE_BARRIERS,
    FIGURE_OVERFLOWS,
    FIGURE_BAD_PACKETS,
    FIGURE_BAD_FRAMES,
    FIGURE_UNSYNCHRONIZED_BYTES,
    FIGURE_FOREIGN_BYTES,
    FIGURE_PATHLESS,
    FIGURE_OPENCSD_FAULTS,
    FIGURE_OPENCSD_SPECULATION,
    FIGURE_UNDATED_FRAGMENTS,
    FIGURE_COARSE_FRAGMENTS,
    FIGURE_CYCLES_AFTER_GAPS,
    FIGURE_CYCLES_UNPLACED,
    FIGURE_UNKNOWN_COUNTS,
    FIGURE_COUNT
};

enum { WAITING_EDGES = 16 };

struct waiting_edge {
    uint64_t block, target, weight; /* empty while `block` is 0 */
};

/* What watch.h notes. Addresses are the image's own. */
struct watched {
    struct table balances; /* (tid, address) */
    struct table faults;   /* (tid, address): it faulted there; 1 if no map of code holds that */
    struct table losses;   /* (tid, 0): it ran after a loss */
    struct table threads;  /* (tid, 0): it ran */
};

struct tally {
    struct blocks blocks;    /* they hold their own counts */
    struct table edges;      /* (block, target) */
    struct table sites;      /* (block, site_key()) */
    struct table dropped;    /* (module, 0): instructions that were in doubt */
    struct table spaces;     /* (space, 0): the first place at which it ran, plus 1 */
    struct table thresholds; /* (threshold, 0): how often a Trace Info stated it */
    struct watched watched;
    /* A ring. Each edge waits here while its entry is fetched from memory. */
    struct waiting_edge waiting[WAITING_EDGES];
    size_t edges_added;
    uint64_t figures[FIGURE_COUNT];
};

static inline uint64_t site_key(enum event_kind kind, unsigned detail) {
    return (uint64_t)kind << 32 | detail;
}

void tally_add(struct tally *tally, const struct flow_event *event, uint64_t weight);
/* Call before `edges` is read. */
void tally_settle(struct tally *tally);
void tally_note_space(struct tally *tally, const struct space *space, uint64_t place);
void tally_free(struct tally *tally);

#endif
