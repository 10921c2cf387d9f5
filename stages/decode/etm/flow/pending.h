/* The part of a flow that is not confirmed yet, and how its events reach the tally. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_PENDING_H
#define TRACEMILL_DECODE_ETM_FLOW_PENDING_H

#include "stages/decode/etm/flow/flow.h"

void pending_add_step(struct flow *flow, struct block *block, bool taken);
void pending_add_mark(struct flow *flow, struct flow_event event);
void pending_confirm(struct flow *flow);
/* Returns how many instructions it dropped. */
uint64_t pending_drop(struct flow *flow);

/* Each hands an event on at once, so nothing may be pending. */
void pending_publish(struct flow *flow, struct flow_event event);
void pending_publish_gap(struct flow *flow, enum gap_cause cause);
/* Ends a gap, because something is about to run. */
void pending_resume(struct flow *flow);

#endif
