/* One function's outline, with a state for each node and edge that keeps to the rules of flow: what
 * ran was reached, and nothing leads into or out of what never ran. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_GRAPH_H
#define TRACEMILL_AGGREGATE_STATEMENTS_GRAPH_H

#include "stages/aggregate/statements/evidence.h"

enum state { STATE_UNKNOWN, STATE_RAN, STATE_NEVER };

/* Nodes and edges are numbered from 0 in the function. Node 0 is its entry. */
struct flow_node {
    const struct outline_node *is;
    const struct node_evidence *evidence;
    enum state state;
    enum unsure_reason unsure; /* once set, the node stays unknown */
    uint32_t cause;            /* if it ran: whose evidence shows that, as in its evidence */
    uint32_t first_out, out_count, first_in, in_count; /* the latter in `ways_in` */
    int weight; /* of the evidence that it ran; below 0 if that speaks against it */
    uint64_t count;
    bool is_counted; /* otherwise its count is only a lower bound */
};

struct flow_edge {
    uint32_t from, to;
    enum way way;
    const struct edge_evidence *evidence;
    enum state state;
    int weight;
    uint64_t count;
};

struct flow_graph {
    VEC(struct flow_node) nodes;
    VEC(struct flow_edge) edges;
    VEC(uint32_t) ways_in, changed;
    bool trusts_macros; /* to hide no return or goto */
};

/* The edges on one side of a node: those that lead in, or those that leave. */
static inline uint32_t graph_side_count(const struct flow_node *node, bool is_in) {
    return is_in ? node->in_count : node->out_count;
}

static inline uint32_t graph_side_edge(const struct flow_graph *graph, const struct flow_node *node,
                                       bool is_in, uint32_t index) {
    return is_in ? graph->ways_in.items[node->first_in + index] : node->first_out + index;
}

/* Replaces the graph with that of the function. All is unknown. */
void graph_load(struct flow_graph *graph, const struct source_evidence *source,
                const struct outline_function *function);
void graph_release(struct flow_graph *graph);

/* Whether a node that ran must have left by one of its edges. */
bool graph_goes_on(const struct flow_graph *graph, const struct flow_node *node);

/* These change only what is unknown. */
void graph_set_node(struct flow_graph *graph, uint32_t node, enum state state);
void graph_set_edge(struct flow_graph *graph, uint32_t edge, enum state state);
/* Adds what follows from whole paths: a node that no way reaches never ran, and one that lies on
 * every way to a node that ran, or from it to the exit, ran too. */
void graph_settle(struct flow_graph *graph);

/* For each node, the nearest that lies on every way to it, or from it, that may have been taken. An
 * item that is no node means none. The caller frees them. */
uint32_t *graph_dominators(const struct flow_graph *graph, bool is_forward);

/* Whether an instruction of the node's, or of its statement's, stood in for a branch. */
bool graph_selects(const struct flow_graph *graph, const struct flow_node *node);

#endif
