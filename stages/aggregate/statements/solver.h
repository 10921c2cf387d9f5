/* Decides which nodes and edges of one function ran. The surest evidence is taken first, and each
 * step adds all that follows from it in the graph. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_SOLVER_H
#define TRACEMILL_AGGREGATE_STATEMENTS_SOLVER_H

#include "stages/aggregate/statements/graph.h"

void solver_decide(struct flow_graph *graph, bool has_gaps);

/* Why a node, or an edge that leaves it, is still unknown. */
enum unsure_reason solver_explain(const struct flow_graph *graph, uint32_t index);

#endif
