/* How often each node and edge of a decided graph ran. What goes into a node also leaves it, which
 * gives the counts of those that have no code, or only code that they share. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_COUNTS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_COUNTS_H

#include "stages/aggregate/statements/graph.h"

/* What ran gets at least 1, and all else 0. */
void counts_fill(struct flow_graph *graph, bool has_gaps);

#endif
