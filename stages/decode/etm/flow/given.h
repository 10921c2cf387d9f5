/* For trace that OpenCSD alone can follow. Its ranges are taken as given, and not checked. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_GIVEN_H
#define TRACEMILL_DECODE_ETM_FLOW_GIVEN_H

#include "stages/decode/etm/flow/flow.h"

/* `model` describes the range, which is at the run-time address `start`. */
void given_range(struct flow *flow, uint64_t start, struct block model, bool taken);
void given_unreadable(struct flow *flow, uint64_t address);

#endif
