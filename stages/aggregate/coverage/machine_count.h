/* Counts a routine's instructions and conditional branches. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_MACHINE_COUNT_H
#define TRACEMILL_AGGREGATE_COVERAGE_MACHINE_COUNT_H

#include "stages/aggregate/coverage/image_tally.h"

/* Also lists its forks. */
void machine_count(struct image_tally *tally, struct routine *routine);

#endif
