/* Shares each instruction's SPE samples out among the fields that they touched. */
#ifndef TRACEMILL_AGGREGATE_SPE_DATA_USES_H
#define TRACEMILL_AGGREGATE_SPE_DATA_USES_H

#include "pipeline/stream/profile.h"

/* Adds the DATA_USE records to a merged profile. */
void derive_data_uses(struct profile *profile);

#endif
