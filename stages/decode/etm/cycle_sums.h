/* From the cycles in the workers' tallies to records. */
#ifndef TRACEMILL_DECODE_ETM_CYCLE_SUMS_H
#define TRACEMILL_DECODE_ETM_CYCLE_SUMS_H

#include "stages/decode/etm/flow/tally.h"

/* Returns the millicycles of all blocks, those of withdrawn images too. */
uint64_t cycle_sums_add(const struct tally *tally, struct modules *modules, struct profile *out);
/* Call once, with the sums over all workers. */
void cycle_sums_count(uint64_t millicycles, const uint64_t figures[FIGURE_COUNT],
                      struct profile *out);

#endif
