/* Decides edges by counting: if a test ran as often as the node on one of its ways, it never took
 * the other. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_BOUNDS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_BOUNDS_H

#include "stages/aggregate/statements/graph.h"

/* How often the node ran, if its signs say so exactly; otherwise 0. */
uint64_t bounds_exact_count(const struct flow_node *node);
void bounds_decide(struct flow_graph *graph);

#endif
