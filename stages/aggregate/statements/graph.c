#include "stages/aggregate/statements/graph.h"

#include "stages/aggregate/statements/dominators.h"

void graph_load(struct flow_graph *graph, const struct source_evidence *source,
                const struct outline_function *function) {
    graph->nodes.count = graph->edges.count = 0;
    graph->trusts_macros = false;
    for (uint32_t i = 0; i < function->node_count; i++) {
        const struct outline_node *node = &source->outline.nodes.items[function->first_node + i];
        vec_push(&graph->nodes,
                 (struct flow_node){node, &source->nodes[function->first_node + i], .cause = i,
                                    (uint32_t)graph->edges.count, node->edge_count});
        for (uint32_t at = node->first_edge; at < node->first_edge + node->edge_count; at++) {
            const struct outline_edge *edge = &source->outline.edges.items[at];
            vec_push(&graph->edges, (struct flow_edge){i, edge->to - function->first_node,
                                                       edge->way, &source->edges[at]});
        }
    }
    vec_each (edge, &graph->edges)
        graph->nodes.items[edge->to].in_count++;
    uint32_t listed = 0;
    vec_each (node, &graph->nodes) {
        node->first_in = listed;
        listed += node->in_count;
        node->in_count = 0;
    }
    vec_reserve(&graph->ways_in, listed + 1);
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        struct flow_node *to = &graph->nodes.items[graph->edges.items[i].to];
        graph->ways_in.items[to->first_in + to->in_count++] = i;
    }
}

void graph_release(struct flow_graph *graph) {
    vec_free(&graph->nodes);
    vec_free(&graph->edges);
    vec_free(&graph->ways_in);
    vec_free(&graph->changed);
}

static void set_node(struct flow_graph *graph, uint32_t index, enum state state, uint32_t cause) {
    struct flow_node *node = &graph->nodes.items[index];
    if (node->state != STATE_UNKNOWN || node->unsure)
        return;
    node->state = state;
    node->cause = cause;
    vec_push(&graph->changed, index);
}

static void set_edge(struct flow_graph *graph, uint32_t index, enum state state, uint32_t cause) {
    struct flow_edge *edge = &graph->edges.items[index];
    if (edge->state != STATE_UNKNOWN)
        return;
    edge->state = state;
    if (state == STATE_RAN) {
        set_node(graph, edge->from, state, cause);
        set_node(graph, edge->to, state, cause);
    }
    vec_push(&graph->changed, edge->from);
    vec_push(&graph->changed, edge->to);
}

bool graph_goes_on(const struct flow_graph *graph, const struct flow_node *node) {
    return node->out_count && !node->evidence->has_stopped &&
           (graph->trusts_macros || !(node->is->flags & NODE_HAS_MACRO));
}

/* For the edges on one side of a node. `is_needed` says that a node which ran took one of them. */
static void check_side(struct flow_graph *graph, uint32_t index, bool is_in, bool is_needed) {
    const struct flow_node *node = &graph->nodes.items[index];
    uint32_t count = graph_side_count(node, is_in), possible = 0, last = 0;
    for (uint32_t i = 0; i < count && possible < 2; i++) {
        uint32_t edge = graph_side_edge(graph, node, is_in, i);
        if (node->state == STATE_NEVER)
            set_edge(graph, edge, STATE_NEVER, index);
        possible += graph->edges.items[edge].state != STATE_NEVER;
        last = graph->edges.items[edge].state != STATE_NEVER ? edge : last;
    }
    if (is_needed && !possible)
        set_node(graph, index, STATE_NEVER, index);
    else if (is_needed && possible == 1 && node->state == STATE_RAN)
        set_edge(graph, last, STATE_RAN, node->cause);
}

static void spread(struct flow_graph *graph) {
    while (graph->changed.count) {
        uint32_t index = graph->changed.items[--graph->changed.count];
        const struct flow_node *node = &graph->nodes.items[index];
        check_side(graph, index, true, index && !(node->is->flags & NODE_IS_OPEN));
        check_side(graph, index, false, graph_goes_on(graph, node));
    }
}

void graph_set_node(struct flow_graph *graph, uint32_t node, enum state state) {
    set_node(graph, node, state, node);
    spread(graph);
}

void graph_set_edge(struct flow_graph *graph, uint32_t edge, enum state state) {
    const struct flow_edge *way = &graph->edges.items[edge];
    set_edge(graph, edge, state,
             way->evidence->ran ? CAUSE_IS_EDGE | edge : graph->nodes.items[way->from].cause);
    spread(graph);
}

/* The edges that may have been taken, from a root that stands for all the ways in or out. */
static void list_arcs(const struct flow_graph *graph, bool is_forward, struct arcs *arcs) {
    uint32_t root = (uint32_t)graph->nodes.count;
    arcs->count = 0;
    vec_each (edge, &graph->edges)
        if (edge->state != STATE_NEVER)
            vec_push(arcs, is_forward ? (struct arc){edge->from, edge->to}
                                      : (struct arc){edge->to, edge->from});
    for (uint32_t i = 0; i < root; i++) {
        const struct flow_node *node = &graph->nodes.items[i];
        bool is_cut_off = true;
        for (uint32_t at = node->first_out; at < node->first_out + node->out_count; at++)
            is_cut_off &= graph->edges.items[at].state == STATE_NEVER;
        if (node->state != STATE_NEVER && (is_forward ? !i || node->is->flags & NODE_IS_OPEN
                                                      : is_cut_off || !graph_goes_on(graph, node)))
            vec_push(arcs, (struct arc){root, i});
    }
}

uint32_t *graph_dominators(const struct flow_graph *graph, bool is_forward) {
    struct arcs arcs = {0};
    list_arcs(graph, is_forward, &arcs);
    uint32_t *dominators = dominators_find(&arcs, (uint32_t)graph->nodes.count);
    vec_free(&arcs);
    return dominators;
}

static bool follow_dominators(struct flow_graph *graph, bool is_forward) {
    uint32_t root = (uint32_t)graph->nodes.count, *dominators = graph_dominators(graph, is_forward);
    for (uint32_t i = 0; i < root; i++) {
        const struct flow_node *node = &graph->nodes.items[i];
        if (dominators[i] == NOT_REACHED && is_forward)
            set_node(graph, i, STATE_NEVER, i);
        for (uint32_t at = dominators[i];
             node->state == STATE_RAN && at < root && graph->nodes.items[at].state == STATE_UNKNOWN;
             at = dominators[at])
            set_node(graph, at, STATE_RAN, node->cause);
    }
    free(dominators);
    bool has_changed = graph->changed.count;
    spread(graph);
    return has_changed;
}

void graph_settle(struct flow_graph *graph) {
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        vec_push(&graph->changed, i);
    spread(graph);
    follow_dominators(graph, true);
    if (follow_dominators(graph, false))
        follow_dominators(graph, true);
}

bool graph_selects(const struct flow_graph *graph, const struct flow_node *node) {
    const struct flow_node *entry = graph->nodes.items;
    return node->evidence->has_select ||
           entry[node->is->statement - entry->is->statement].evidence->has_select;
}