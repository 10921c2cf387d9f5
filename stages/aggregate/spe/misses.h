/* Miss statistics, worked out from the SPE sums of a merged profile. */
#ifndef TRACEMILL_AGGREGATE_SPE_MISSES_H
#define TRACEMILL_AGGREGATE_SPE_MISSES_H

#include "pipeline/stream/profile.h"

void derive_misses(struct profile *profile);

#endif
