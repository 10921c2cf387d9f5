#include "pipeline/outline/graph.h"

enum { NESTING_MAX = 200, TOKENS_HASHED = 32 };

static uint32_t hash_of(const struct token *first, const struct token *end) {
    uint32_t hash = 0;
    for (const struct token *token = first; token < end && token - first < TOKENS_HASHED; token++)
        hash = (hash * 31 + token->value) * 31 + token->size;
    return hash;
}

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
            .text_hash = hash_of(first, end),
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

void graph_stop(struct graph *graph, uint32_t step, const struct token *end) {
    if (step + 1 < graph->outline->nodes.count) /* the tests inside it keep both their ways */
        graph_append(graph, NODE_JOIN, end, end);
    graph_lead(graph, graph_take(graph), NO_NODE);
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

/* Compilers drop such code even without optimizing. */
static void drop_unreachable_lines(struct outline *outline, uint32_t first_node,
                                   size_t first_line) {
    size_t count = outline->nodes.count - first_node, found = 0, kept = first_line;
    const struct outline_node *nodes = outline->nodes.items + first_node;
    bool *is_reached = memory_zeroed(count, sizeof *is_reached);
    uint32_t *queue = memory_resize(NULL, count, sizeof *queue);
    for (uint32_t i = 0; i < count; i++)
        if (!i || nodes[i].flags & NODE_IS_OPEN) {
            is_reached[i] = true;
            queue[found++] = i;
        }
    for (size_t done = 0; done < found; done++)
        for (uint32_t i = 0; i < nodes[queue[done]].edge_count; i++) {
            uint32_t to = outline->edges.items[nodes[queue[done]].first_edge + i].to - first_node;
            if (!is_reached[to]) {
                is_reached[to] = true;
                queue[found++] = to;
            }
        }
    for (size_t i = first_line; i < outline->lines.count; i++)
        if (is_reached[outline->lines.items[i].node - first_node])
            outline->lines.items[kept++] = outline->lines.items[i];
    outline->lines.count = kept;
    free(is_reached);
    free(queue);
}

void graph_finish(struct graph *graph, uint32_t first_node, size_t first_line) {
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
    drop_unreachable_lines(outline, first_node, first_line);
}
