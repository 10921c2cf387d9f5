/* Works out coverage from the merged facts. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_COVERAGE_H
#define TRACEMILL_AGGREGATE_COVERAGE_COVERAGE_H

#include "pipeline/cli/options.h"
#include "pipeline/stream/profile.h"

/* Adds the records of coverage to a profile of facts. */
void derive_coverage(struct profile *profile, const struct options *options);

#endif
