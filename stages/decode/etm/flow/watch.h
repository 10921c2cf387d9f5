/* Finds the threads that may have died of a fault, while the trace is summed. Each exception that
 * leaves user code adds 1 at its return address, and each return there takes 1 away. That holds
 * in any order, on whichever CPU the thread comes back. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_WATCH_H
#define TRACEMILL_DECODE_ETM_FLOW_WATCH_H

#include "stages/decode/etm/flow/event.h"

/* Of one CPU. A zeroed one is ready. */
struct watch {
    bool is_armed; /* it must see the next block that runs */
    bool is_away;  /* from user code, so that the next user block is a return */
    bool is_after_loss;
    bool is_trapped; /* user code was left by a trap at `trap` */
    uint64_t trap;
};

/* Of one worker. Addresses are the image's own. */
struct watched {
    struct table balances; /* (tid, address) */
    struct table faults;   /* (tid, address): it faulted there; 1 if no map of code holds that */
    struct table losses;   /* (tid, 0): it ran after a loss */
    struct table threads;  /* (tid, 0): it ran */
};

struct flow;

/* Whether the instruction itself causes an exception of this type, and so may end its thread. */
bool watch_is_fault(unsigned type);

/* The pending steps ran. */
void watch_steps(struct flow *flow);
/* The flow came to `block`, which is absent. */
void watch_absence(struct flow *flow, const struct block *block);
void watch_exception(struct flow *flow, unsigned type, const struct block *block, uint64_t address);
void watch_gap(struct flow *flow, enum gap_cause cause);
void watched_free(struct watched *watched);

#endif
