/* How far the signs of a node, or the branches of a test, are to be believed. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_WEIGHTS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_WEIGHTS_H

#include "stages/aggregate/statements/graph.h"

/* Each is about the logarithm of the odds, as measured against gcov. Less than FIRM decides
 * nothing by itself, but still counts in a dispute. */
enum { WEIGHT_SLIGHT = 2, WEIGHT_FAIR = 4, WEIGHT_FIRM = 6, WEIGHT_STRONG = 8, WEIGHT_SURE = 10 };

void weights_assign(struct flow_graph *graph);

#endif
