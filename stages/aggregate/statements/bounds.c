#include "stages/aggregate/statements/bounds.h"

enum { SWEEPS = 4 };

#define ANY (UINT64_MAX >> 20)

struct interval {
    uint64_t low, high;
};

struct bounds {
    const struct flow_graph *graph;
    struct interval *nodes, *edges;
};

uint64_t bounds_exact_count(const struct flow_node *node) {
    const struct node_evidence *evidence = node->evidence;
    if (node->is->flags & NODE_IS_LOOP) /* the first test is often left out */
        return 0;
    if (evidence->ran & (SIGN_MARKER | SIGN_ROW) && !evidence->has_unsure_count)
        return evidence->marker_count;
    return evidence->ran & (SIGN_EFFECT | SIGN_BRANCH) && evidence->ran_itself > SIGN_PURE
               ? evidence->code_count
               : 0;
}

/* Counts that contradict each other are rough, and the first is kept. */
static void narrow(struct interval *interval, struct interval to) {
    if (to.low <= interval->high && to.high >= interval->low)
        *interval =
            (struct interval){max_u64(interval->low, to.low), min_u64(interval->high, to.high)};
}

static uint64_t less(uint64_t left, uint64_t right) {
    return left - min_u64(left, right);
}

static void balance(struct bounds *bounds, uint32_t index, bool is_in) {
    const struct flow_graph *graph = bounds->graph;
    const struct flow_node *node = &graph->nodes.items[index];
    bool is_open = is_in ? !index || node->is->flags & NODE_IS_OPEN : !graph_goes_on(graph, node);
    struct interval sum = {0, is_open ? ANY : 0}, *own = &bounds->nodes[index];
    for (uint32_t i = 0; i < graph_side_count(node, is_in); i++) {
        const struct interval *edge = &bounds->edges[graph_side_edge(graph, node, is_in, i)];
        sum = (struct interval){sum.low + edge->low, sum.high + edge->high};
    }
    if (sum.low > own->high || sum.high < own->low)
        return;
    narrow(own, sum);
    for (uint32_t i = 0; i < graph_side_count(node, is_in); i++) {
        struct interval *edge = &bounds->edges[graph_side_edge(graph, node, is_in, i)];
        narrow(edge, (struct interval){less(own->low, sum.high - edge->high),
                                       less(own->high, sum.low - edge->low)});
    }
}

static struct interval interval_of(enum state state, uint64_t count) {
    return state == STATE_NEVER ? (struct interval){0, 0}
           : state == STATE_RAN && count && count < ANY
               ? (struct interval){count, count}
               : (struct interval){state == STATE_RAN, ANY};
}

void bounds_decide(struct flow_graph *graph) {
    uint32_t count = (uint32_t)graph->nodes.count;
    struct bounds bounds = {graph, memory_zeroed(count, sizeof *bounds.nodes),
                            memory_zeroed(graph->edges.count + 1, sizeof *bounds.edges)};
    for (uint32_t i = 1; i + 1 < count; i++)
        bounds.nodes[i] =
            interval_of(graph->nodes.items[i].state, bounds_exact_count(&graph->nodes.items[i]));
    bounds.nodes[0] = bounds.nodes[count - 1] = interval_of(STATE_UNKNOWN, 0);
    for (size_t i = 0; i < graph->edges.count; i++)
        bounds.edges[i] = interval_of(graph->edges.items[i].state, 0);
    for (size_t sweep = 0; sweep < SWEEPS; sweep++)
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = sweep % 2 ? count - 1 - i : i;
            balance(&bounds, index, sweep % 2 == 0);
            balance(&bounds, index, sweep % 2 != 0);
        }
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const struct flow_edge *edge = &graph->edges.items[i];
        /* A count that is too low must not turn a statement green. */
        if (!bounds.edges[i].high)
            graph_set_edge(graph, i, STATE_NEVER);
        else if (bounds.edges[i].low && graph->nodes.items[edge->from].state == STATE_RAN &&
                 graph->nodes.items[edge->to].state == STATE_RAN)
            graph_set_edge(graph, i, STATE_RAN);
    }
    free(bounds.nodes);
    free(bounds.edges);
}
