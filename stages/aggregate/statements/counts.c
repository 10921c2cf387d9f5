#include "stages/aggregate/statements/counts.h"

#include "stages/aggregate/statements/bounds.h"

#define UNCOUNTED UINT64_MAX

/* The edges on one side of a node add up to its count. */
static void balance(struct flow_graph *graph, uint32_t index, bool is_in) {
    struct flow_node *node = &graph->nodes.items[index];
    uint32_t count = graph_side_count(node, is_in), open = 0;
    struct flow_edge *last = NULL;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count && open < 2; i++) {
        struct flow_edge *edge = &graph->edges.items[graph_side_edge(graph, node, is_in, i)];
        open += edge->count == UNCOUNTED;
        sum += edge->count == UNCOUNTED ? 0 : edge->count;
        last = edge->count == UNCOUNTED ? edge : last;
    }
    if (node->count == UNCOUNTED && !open && sum) {
        node->count = sum;
        vec_push(&graph->changed, index);
    } else if (node->count != UNCOUNTED && open == 1 &&
               !(is_in && node->is->flags & NODE_IS_OPEN)) {
        last->count = node->count - min_u64(node->count, sum);
        vec_push(&graph->changed, is_in ? last->from : last->to);
    }
}

static void spread(struct flow_graph *graph) {
    while (graph->changed.count) {
        uint32_t index = graph->changed.items[--graph->changed.count];
        balance(graph, index, true);
        balance(graph, index, false);
    }
}

static uint64_t rough_count(const struct flow_node *node) {
    return node->evidence->code_count ? node->evidence->code_count : node->evidence->marker_count;
}

static void count_nodes(struct flow_graph *graph, uint64_t (*count_of)(const struct flow_node *),
                        bool one_by_one) {
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        struct flow_node *node = &graph->nodes.items[i];
        if (node->count == UNCOUNTED && node->state == STATE_RAN && node->is->kind != NODE_EXIT &&
            count_of(node))
            node->count = count_of(node);
        vec_push(&graph->changed, i);
        if (one_by_one)
            spread(graph);
    }
    spread(graph);
}

static void count_branches(struct flow_graph *graph, bool of_loops) {
    vec_each (edge, &graph->edges)
        if (edge->count == UNCOUNTED && edge->evidence->count &&
            of_loops == !!(graph->nodes.items[edge->from].is->flags & NODE_IS_LOOP)) {
            edge->count = edge->evidence->count;
            vec_push(&graph->changed, edge->from);
            vec_push(&graph->changed, edge->to);
            spread(graph);
        }
}

/* The surest counts come first. */
static void count_by_flow(struct flow_graph *graph) {
    count_nodes(graph, bounds_exact_count, false);
    count_branches(graph, false);
    count_nodes(graph, rough_count, true);
    count_branches(graph, true);
}

static uint64_t settled(enum state state, uint64_t count, uint64_t seen) {
    return state != STATE_RAN ? 0 : max_u64(count == UNCOUNTED ? seen : count, 1);
}

void counts_fill(struct flow_graph *graph, bool has_gaps) {
    vec_each (node, &graph->nodes)
        node->count = node->state == STATE_NEVER ? 0 : UNCOUNTED;
    vec_each (edge, &graph->edges)
        edge->count = edge->state == STATE_NEVER ? 0 : UNCOUNTED;
    if (!has_gaps)
        count_by_flow(graph);
    vec_each (node, &graph->nodes) {
        node->is_counted = node->count != UNCOUNTED;
        node->count = settled(node->state, node->count, rough_count(node));
    }
    vec_each (edge, &graph->edges)
        edge->count = settled(edge->state, edge->count, edge->evidence->count);
}
