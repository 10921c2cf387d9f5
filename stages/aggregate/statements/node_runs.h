/* Which of several runs ran each node and edge that ran: those that its own code shows, and those
 * that the rules of flow add. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_NODE_RUNS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_NODE_RUNS_H

#include "stages/aggregate/statements/sources.h"

/* Once all verdicts are in. */
void node_runs_find(const struct outlined_sources *sources,
                    const struct statement_request *request);

/* Empty if there are no runs to tell apart. */
static inline struct bytes runs_of_node(const struct source_evidence *source, size_t node) {
    return source->runs
               ? (struct bytes){source->runs + node * source->run_set_size, source->run_set_size}
               : (struct bytes){0};
}

static inline struct bytes runs_of_edge(const struct source_evidence *source, size_t edge) {
    return runs_of_node(source, source->outline.nodes.count + edge);
}

#endif
