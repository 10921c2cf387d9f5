/* Finds the threads that may have died of a fault, while the trace is summed. Each exception that
 * leaves user code adds 1 at its return address, and each return there takes 1 away. That holds
 * in any order, on whichever CPU the thread comes back. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_WATCH_H
#define TRACEMILL_DECODE_ETM_FLOW_WATCH_H

#include "stages/decode/etm/flow/pending.h"

/* Of one CPU. A zeroed one is ready. */
struct watch {
    bool is_armed; /* it must see the next block that runs */
    bool is_away;  /* from user code, so that the next user block is a return */
    bool is_after_loss;
    bool is_trapped; /* user code was left by a trap at `trap` */
    uint64_t trap;
};

/* The pending steps ran. */
void watch_steps(struct watch *watch, const struct publisher *publisher,
                 const struct pending *pending);
/* The flow came to `block`, which is absent. */
void watch_absence(struct watch *watch, const struct publisher *publisher,
                   const struct block *block);
/* `is_unmapped`: no map of code holds `address`. */
void watch_exception(struct watch *watch, const struct publisher *publisher, unsigned type,
                     const struct block *block, uint64_t address, bool is_unmapped);
void watch_gap(struct watch *watch, enum gap_cause cause);

#endif
