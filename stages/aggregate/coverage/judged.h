/* Lets the statements overrule the line table, in the functions whose text was understood. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_JUDGED_H
#define TRACEMILL_AGGREGATE_COVERAGE_JUDGED_H

#include "stages/aggregate/coverage/image_tally.h"

void judged_apply(struct image_tally *tally);

#endif
