/* The fast engine's hot loop: atoms and plain addresses, which are nearly all of a trace. */
#ifndef TRACEMILL_DECODE_ETM_FAST_FAST_RUNS_H
#define TRACEMILL_DECODE_ETM_FAST_FAST_RUNS_H

#include "stages/decode/etm/fast/legs.h"
#include "stages/decode/etm/protocol/packets.h"

/* Returns at the first other packet, or at an address that goes beyond `end`. `sizes` is what
 * run_sizes_find() gives for `at`. Keeps the address history in `addresses` up to date. */
const uint8_t *fast_take_runs(struct runs *runs, struct legs *legs, struct flow *flow,
                              uint64_t addresses[ADDRESS_HISTORY], const uint8_t *at,
                              const uint8_t *end, const uint8_t *sizes);

#endif
