/* Settles what to believe where the only ways to a node that seems to have run, or on from it, lead
 * through others that seem not to have. A compiler that shares code between statements causes that.
 */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_DISPUTES_H
#define TRACEMILL_AGGREGATE_STATEMENTS_DISPUTES_H

#include "stages/aggregate/statements/graph.h"

/* Sets the weights on the losing side to 0. A node that loses firm signs becomes unsure. */
void disputes_settle(struct flow_graph *graph);

#endif
