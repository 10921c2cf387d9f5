/* Which functions of the source ran, as far as their copies can tell. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_TABLE_FUNCTIONS_H
#define TRACEMILL_AGGREGATE_COVERAGE_TABLE_FUNCTIONS_H

#include "stages/aggregate/coverage/image_tally.h"

/* Counts a routine, and the copies that are inlined into it. Its instructions come first. */
void table_functions_gather(struct image_tally *tally, struct routine *routine);
/* Adds those that have no code, and gives each its state. */
void table_functions_settle(struct image_tally *tally);

#endif
