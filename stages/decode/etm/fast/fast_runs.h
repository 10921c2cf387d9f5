/* The fast engine's hot loop: atoms and plain addresses, which are nearly all of a trace. */
#ifndef TRACEMILL_DECODE_ETM_FAST_FAST_RUNS_H
#define TRACEMILL_DECODE_ETM_FAST_FAST_RUNS_H

#include "stages/decode/etm/fast/fast.h"

/* Returns at the first other packet, or at an address that goes beyond `end`. `sizes` is what
 * run_sizes_find() gives for `at`. */
const uint8_t *fast_take_runs(struct fast_engine *engine, const uint8_t *at, const uint8_t *end,
                              const uint8_t *sizes);

#endif
