/* The reference engine: OpenCSD works out the ranges, of any protocol and instruction set.
 *
 * Where the trace does not speculate, each packet is seen beside the ranges that it yields, and
 * A64 ranges go through the same checks as the fast engine's. Other ranges are taken as given. */
#ifndef TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_H
#define TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_H

#include "stages/decode/etm/flow/engine.h"

struct opencsd_engine;

/* NULL if OpenCSD refuses the unit's registers. */
struct opencsd_engine *opencsd_engine_new(struct flow *flow, struct handover *handover);
void opencsd_engine_free(struct opencsd_engine *engine);
/* `position` is that of the first byte, among all of the CPU's bytes. */
struct engine_result opencsd_engine_decode(struct opencsd_engine *engine, struct bytes bytes,
                                           uint64_t position);
/* Yields what OpenCSD still holds, and forgets all that earlier packets said. */
void opencsd_engine_reset(struct opencsd_engine *engine);

#endif
