/* What a publisher holds for meter.h: the blocks that ran since the last cycle count. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_METER_STATE_H
#define TRACEMILL_DECODE_ETM_FLOW_METER_STATE_H

#include "stages/decode/etm/flow/event.h"

/* No core runs so many within the largest threshold, so the counts of such an interval are gone. */
enum { MAX_INTERVAL_INSTRUCTIONS = 1 << 18 };

struct held_event {
    struct flow_event event;
    struct thread thread;
};

/* Of one CPU. */
struct meter {
    bool is_on;
    uint32_t threshold; /* 0 for protocols that have none */

    /* The open interval. It stays with the piece in whose turn it began, past a handover too. */
    uint64_t weight;
    bool follows_gap;            /* its count may include time in which trace was off or lost */
    bool is_astray;              /* it has code that the flow could not follow */
    uint64_t instructions;       /* of all threads, since it began or was last broken */
    VEC(struct block *) blocks;  /* of the chosen threads; empty unless it is whole */
    VEC(struct held_event) held; /* with a timeline: the events from the first of `blocks` on */
    struct block *last;          /* valid if `instructions` is not 0 */
    bool is_last_chosen;         /* the same */
};

static inline bool meter_is_whole(const struct meter *meter) {
    return meter->is_on && !meter->follows_gap && !meter->is_astray;
}

/* Whether the piece has yet to see a count, even if its turn is over. */
static inline bool meter_is_waiting(const struct meter *meter) {
    return meter->is_on && meter->weight;
}

#endif
