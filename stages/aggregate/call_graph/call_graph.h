/* Call graphs, worked out from the call paths of a merged profile. */
#ifndef TRACEMILL_AGGREGATE_CALL_GRAPH_CALL_GRAPH_H
#define TRACEMILL_AGGREGATE_CALL_GRAPH_CALL_GRAPH_H

#include "pipeline/stream/profile.h"

void derive_call_graph(struct profile *profile);

#endif
