/* One event's call paths by function, from which its derived records follow. */
#ifndef TRACEMILL_AGGREGATE_CALL_GRAPH_CALL_TREE_H
#define TRACEMILL_AGGREGATE_CALL_GRAPH_CALL_TREE_H

#include "stages/aggregate/call_graph/call_names.h"

struct call_figures {
    uint64_t samples, period, calls;
};

struct tree_node {
    uint32_t parent, function;
    struct call_figures self, whole;
};

/* Nodes are numbered from 1, each after its parent. A zeroed tree is empty. */
struct call_tree {
    VEC(struct tree_node) nodes;
    struct table numbers;
};

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function);
/* Adds the CALL_FUNCTION and CALL_NODE records, and frees the tree. */
void call_tree_finish(struct call_tree *tree, const struct call_names *names, const char *event,
                      struct profile *out);

#endif
