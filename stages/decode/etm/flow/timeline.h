/* One CPU's events in order, each waiting for the timestamp that dates it. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_TIMELINE_H
#define TRACEMILL_DECODE_ETM_FLOW_TIMELINE_H

#include "stages/decode/etm/flow/event.h"

struct dated_event {
    struct flow_event event;
    uint64_t ticks; /* 0 if the trace has no time */
    /* Estimates: the time between two timestamps is shared out by cycles, or else by code size. */
    uint64_t began, ended;
    uint32_t pid, tid;
    const char *comm;
};

struct timeline {
    VEC(struct dated_event) events;
    size_t taken;   /* this many events were popped */
    size_t dated;   /* this many, never fewer, have valid `ticks` */
    uint64_t ticks; /* of the latest timestamp; 0 before the first */
    bool has_gap;   /* since that timestamp */
};

void timeline_add(struct timeline *timeline, const struct flow_event *event,
                  const struct thread *thread);
/* Dates the events that still wait by the latest timestamp. */
void timeline_settle(struct timeline *timeline);
/* The oldest dated event, or NULL. It stays valid until the next call on the timeline. */
const struct dated_event *timeline_peek(struct timeline *timeline);

static inline void timeline_pop(struct timeline *timeline) {
    timeline->taken++;
}

#endif
