/* Follows the calls of every thread through the trace in order. */
#ifndef TRACEMILL_DECODE_CALLTREE_TRACKER_H
#define TRACEMILL_DECODE_CALLTREE_TRACKER_H

#include "stages/decode/calltree/call_stack.h"

/* Sums the instructions and calls of each path, and tells the observer of each step. */
void tracker_run(struct call_tracker *tracker, const struct replay *replay,
                 const struct call_observer *observer, void *owner);
void tracker_free(struct call_tracker *tracker);

/* Whether the event is a block that counts in `blocks`. */
static inline bool tracker_takes(const struct flow_event *event) {
    return event->kind == EVENT_RANGE && event->block->module->finding.image;
}

#endif
