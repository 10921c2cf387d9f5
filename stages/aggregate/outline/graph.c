#include "stages/aggregate/outline/graph.h"

enum { NESTING_MAX = 200 };

uint32_t graph_add(struct graph *graph, enum node_kind kind, const struct token *first,
                   const struct token *end) {
    struct outline *outline = graph->outline;
    uint32_t node = (uint32_t)outline->nodes.count;
    if (graph->statement == NO_NODE)
        graph->statement = node;
    vec_push(
        &outline->nodes,
        (struct outline_node){
            .kind = kind,
            .flags = graph->flags | (first->marks & TOKEN_MAY_BE_ABSENT ? NODE_MAY_BE_ABSENT : 0),
            .function = (uint32_t)outline->functions.count,
            .start = position_of(first),
            .end = end > first ? (struct position){end[-1].line, end[-1].column + end[-1].size}
                               : position_of(first),
            .statement = graph->statement,
            .decision = NO_NODE,
        });
    return node;
}

uint32_t graph_append(struct graph *graph, enum node_kind kind, const struct token *first,
                      const struct token *end) {
    uint32_t node = graph_add(graph, kind, first, end);
    graph_lead(graph, graph->open, node);
    graph->open = graph_leave(graph, node, WAY_NEXT);
    return node;
}

struct ways graph_leave(struct graph *graph, uint32_t from, enum way way) {
    vec_push(&graph->edges, (struct outline_edge){from, NO_NODE, way});
    return (struct ways){(uint32_t)graph->edges.count, (uint32_t)graph->edges.count};
}

void graph_lead(struct graph *graph, struct ways ways, uint32_t to) {
    for (uint32_t at = ways.first; at;) {
        struct outline_edge *edge = &graph->edges.items[at - 1];
        at = at == ways.last ? 0 : edge->to;
        edge->to = to;
    }
}

void graph_merge(struct graph *graph, struct ways *into, struct ways ways) {
    if (!into->first) {
        *into = ways;
    } else if (ways.first) {
        graph->edges.items[into->last - 1].to = ways.first;
        into->last = ways.last;
    }
}

struct ways graph_take(struct graph *graph) {
    struct ways ways = graph->open;
    graph->open = (struct ways){0};
    return ways;
}

void graph_count_line(struct graph *graph, uint32_t node, uint32_t line) {
    struct outline *outline = graph->outline;
    if (!outline->lines.count || vec_last(&outline->lines)->line != line ||
        vec_last(&outline->lines)->node != node)
        vec_push(&outline->lines, (struct outline_line){line, node});
}

bool graph_descend(struct graph *graph) {
    graph->has_failed |= graph->depth >= NESTING_MAX;
    graph->depth += !graph->has_failed;
    return !graph->has_failed;
}

void graph_finish(struct graph *graph, uint32_t first_node) {
    struct outline *outline = graph->outline;
    vec_each (edge, &graph->edges)
        graph_node(graph, edge->from)->edge_count += edge->to != NO_NODE;
    for (uint32_t i = first_node; i < outline->nodes.count; i++) {
        struct outline_node *node = graph_node(graph, i);
        node->first_edge = (uint32_t)outline->edges.count;
        vec_reserve(&outline->edges, outline->edges.count + node->edge_count);
        outline->edges.count += node->edge_count;
        node->edge_count = 0;
    }
    vec_each (edge, &graph->edges) {
        struct outline_node *from = graph_node(graph, edge->from);
        if (edge->to != NO_NODE)
            outline->edges.items[from->first_edge + from->edge_count++] = *edge;
    }
}
