#include "stages/aggregate/statements/solver.h"

#include "stages/aggregate/statements/bounds.h"
#include "stages/aggregate/statements/disputes.h"
#include "stages/aggregate/statements/weights.h"

enum unsure_reason solver_explain(const struct flow_graph *graph, uint32_t index) {
    const struct flow_node *node = &graph->nodes.items[index];
    if (node->unsure)
        return node->unsure;
    bool has_select = graph_selects(graph, node) ||
                      (node->is->kind == NODE_TEST && node->evidence->ran == SIGN_PURE);
    for (uint32_t i = 0; i < node->in_count; i++) {
        const struct flow_node *from =
            &graph->nodes.items[graph->edges.items[graph->ways_in.items[node->first_in + i]].from];
        has_select |=
            graph_selects(graph, from) ||
            (from->is->kind == NODE_TEST && from->evidence->ran && !from->evidence->has_branch);
    }
    return has_select ? UNSURE_SELECT : node->evidence->ran ? UNSURE_MERGED : UNSURE_NO_CODE;
}

/* Believes all evidence whose weight lies between the two. */
static void believe(struct flow_graph *graph, int least, int most) {
    enum state state = least > 0 ? STATE_RAN : STATE_NEVER;
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i].weight >= least && graph->nodes.items[i].weight <= most)
            graph_set_node(graph, i, state);
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const struct flow_edge *edge = &graph->edges.items[i];
        if (edge->weight >= least && edge->weight <= most &&
            graph->nodes.items[edge->from].state != STATE_NEVER &&
            graph->nodes.items[edge->to].state != STATE_NEVER)
            graph_set_edge(graph, i, state);
    }
    graph_settle(graph);
}

static bool is_one_way(const struct flow_graph *graph, const struct flow_node *node) {
    if (node->evidence->has_branch)
        return node->is->kind == NODE_TEST && node->evidence->unplaced_branches <= 1;
    if (node->is->kind == NODE_JOIN || node->is->flags & NODE_IS_LOOP || graph_selects(graph, node))
        return false;
    /* One branch may serve for several terms. */
    for (const struct flow_node *term = node;
         node->is->kind == NODE_TEST && term->is->statement == node->is->statement; term--)
        if (term->evidence->has_branch)
            return false;
    for (const struct flow_node *term = node;
         node->is->kind == NODE_TEST && term->is->statement == node->is->statement; term++)
        if (term->evidence->has_branch)
            return false;
    return true;
}

/* A test that has no way of choosing left in the code, or whose branch went one way, took only the
 * edge that it is known to have taken. */
static void rule_out_other_ways(struct flow_graph *graph) {
    vec_each (node, &graph->nodes) {
        bool has_one = false;
        for (uint32_t i = node->first_out; i < node->first_out + node->out_count; i++)
            has_one |= graph->edges.items[i].state == STATE_RAN;
        if (!has_one || node->out_count < 2 || !is_one_way(graph, node))
            continue;
        for (uint32_t i = node->first_out; i < node->first_out + node->out_count; i++)
            graph_set_edge(graph, i, STATE_NEVER);
    }
    graph_settle(graph);
}

static void take_only_what_was_seen(struct flow_graph *graph) {
    vec_each (node, &graph->nodes)
        node->state =
            node == graph->nodes.items || node->weight >= WEIGHT_FIRM ? STATE_RAN : STATE_NEVER;
    vec_each (edge, &graph->edges) {
        edge->state = edge->evidence->ran ? STATE_RAN : STATE_NEVER;
        if (edge->evidence->ran)
            graph->nodes.items[edge->from].state = STATE_RAN;
    }
}

void solver_decide(struct flow_graph *graph, bool has_gaps) {
    weights_assign(graph);
    if (has_gaps) {
        take_only_what_was_seen(graph);
        return;
    }
    disputes_settle(graph);
    graph_set_node(graph, 0, graph->nodes.items->weight ? STATE_RAN : STATE_NEVER);
    believe(graph, -WEIGHT_SURE, -WEIGHT_FIRM);
    believe(graph, WEIGHT_FIRM, WEIGHT_SURE);
    graph->trusts_macros = true;
    believe(graph, -WEIGHT_FIRM, -WEIGHT_FAIR);
    bounds_decide(graph);
    believe(graph, -WEIGHT_FAIR, -WEIGHT_SLIGHT);
    rule_out_other_ways(graph);
}
