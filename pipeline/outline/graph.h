/* Builds one function's nodes and edges, in the order of the text. */
#ifndef TRACEMILL_OUTLINE_GRAPH_H
#define TRACEMILL_OUTLINE_GRAPH_H

#include "pipeline/outline/definitions.h"
#include "pipeline/outline/outline.h"

/* Edges that do not lead anywhere yet, chained through their `to`. Each end is 1 + an index, so
 * zeroed ways are none. */
struct ways {
    uint32_t first, last;
};

struct graph {
    struct outline *outline;
    const struct tokens *tokens;
    struct definitions *definitions; /* takes the functions inside this one */
    VEC(struct outline_edge) edges;
    struct jumps *jumps;
    struct ways open; /* those that lead to whatever comes next */
    uint32_t statement;
    unsigned flags; /* for every new node */
    int depth;
    bool has_failed;
};

/* Adds a node for the text from `first` up to `end`, with no edges. */
uint32_t graph_add(struct graph *graph, enum node_kind kind, const struct token *first,
                   const struct token *end);
/* The same, as what comes next: the open ways lead to it, and the way out of it is open. */
uint32_t graph_append(struct graph *graph, enum node_kind kind, const struct token *first,
                      const struct token *end);
struct ways graph_leave(struct graph *graph, uint32_t from, enum way way);
void graph_lead(struct graph *graph, struct ways ways, uint32_t to);
void graph_merge(struct graph *graph, struct ways *into, struct ways ways);
/* Returns the open ways, and leaves none. */
struct ways graph_take(struct graph *graph);
/* Nothing follows that step, whose text stops at `end`. */
void graph_stop(struct graph *graph, uint32_t step, const struct token *end);
void graph_count_line(struct graph *graph, uint32_t node, uint32_t line);
/* Goes one level of nesting down; `depth--` comes back. False, and a failure, if it is too deep. */
bool graph_descend(struct graph *graph);
/* Hands the edges of the nodes from `first_node` on to the outline, and drops the lines of
 * nodes that nothing reaches. */
void graph_finish(struct graph *graph, uint32_t first_node, size_t first_line);

static inline struct outline_node *graph_node(const struct graph *graph, uint32_t node) {
    return &graph->outline->nodes.items[node];
}

static inline struct position position_of(const struct token *token) {
    return (struct position){token->line, token->column};
}

#endif
