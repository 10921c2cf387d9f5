/* The source's branches as the machine code shows them: copies at one place are one decision. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_TABLE_BRANCHES_H
#define TRACEMILL_AGGREGATE_COVERAGE_TABLE_BRANCHES_H

#include "stages/aggregate/coverage/image_tally.h"

/* Adds the outcomes of the lines that take them, once the lines have their states. */
void table_branches_add(struct image_tally *tally);

#endif
