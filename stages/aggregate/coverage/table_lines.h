/* Which lines ran, as far as the line table can tell. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_TABLE_LINES_H
#define TRACEMILL_AGGREGATE_COVERAGE_TABLE_LINES_H

#include "stages/aggregate/coverage/image_tally.h"

/* Gathers what a routine's rows and inlined copies show, and lists its lines. */
void table_lines_gather(struct image_tally *tally, struct routine *routine);
/* Gives each line its state, once the functions have theirs. */
void table_lines_settle(struct image_tally *tally);

#endif
