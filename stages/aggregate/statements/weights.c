#include "stages/aggregate/statements/weights.h"

enum { MARKERS = SIGN_MARKER | SIGN_ROW | SIGN_JOIN, CODE = SIGN_PURE | SIGN_BRANCH | SIGN_EFFECT };

static int weigh_idle(const struct node_evidence *evidence) {
    if (evidence->in_entered_copy)
        return evidence->in_entered_copy & SIGN_EFFECT ? WEIGHT_SURE
               : evidence->in_entered_copy & CODE      ? WEIGHT_STRONG
                                                       : WEIGHT_FIRM;
    /* The copy that ran may have lost the code that another copy has. */
    return evidence->anywhere & (SIGN_EFFECT | SIGN_MARKER) || evidence->calls_idle_code
               ? WEIGHT_FAIR
           : evidence->anywhere ? WEIGHT_SLIGHT
                                : 0;
}

static int weigh_node(const struct node_evidence *evidence) {
    unsigned ran = evidence->ran, idle = evidence->in_entered_copy & ~ran;
    if (!ran)
        return -weigh_idle(evidence);
    if (idle & SIGN_EFFECT && !(ran & SIGN_BRANCH))
        return evidence->is_from_llvm ? WEIGHT_SLIGHT : -WEIGHT_FIRM;
    if (evidence->is_from_llvm)
        return ran > SIGN_PURE ? WEIGHT_SURE : WEIGHT_STRONG;
    if (idle & SIGN_MARKER && !(ran & (MARKERS | SIGN_BRANCH))) /* its code serves another too */
        return -WEIGHT_FAIR;
    if (ran & SIGN_BRANCH)
        return WEIGHT_SURE;
    if (idle & SIGN_PURE && ran & SIGN_EFFECT && !(ran & MARKERS)) /* only its end ran */
        return 0;
    if (ran & (SIGN_EFFECT | SIGN_MARKER))
        return ran & SIGN_EFFECT && idle & SIGN_ENTRY ? WEIGHT_SLIGHT : WEIGHT_STRONG;
    if (ran == SIGN_JOIN)
        return idle ? -WEIGHT_SLIGHT : WEIGHT_SLIGHT;
    return ran & SIGN_JOIN || ran == SIGN_ENTRY ? WEIGHT_FIRM
           : ran & (SIGN_ROW | SIGN_ENTRY)      ? WEIGHT_FAIR + 1
           : idle                               ? 0
                                                : WEIGHT_FAIR;
}

static int weigh_edge(const struct flow_edge *edge, const struct flow_node *from) {
    if (edge->evidence->ran)
        return WEIGHT_FIRM;
    if (!from->evidence->has_branch || from->evidence->unplaced_branches)
        return 0;
    /* The branch of one term may have been taken for another's. */
    bool is_one_of_several = from->is->operator_before.line || from->is->operator_after.line;
    return is_one_of_several ? -WEIGHT_FAIR - 1 : -WEIGHT_STRONG - 1;
}

/* Both arms of a conditional select run, whichever is chosen. */
static bool is_arm_of_select(const struct flow_graph *graph, const struct flow_node *node) {
    bool has_select = false;
    while (node->in_count == 1 && !(node->evidence->ran & SIGN_BRANCH)) {
        const struct flow_node *from =
            &graph->nodes.items[graph->edges.items[graph->ways_in.items[node->first_in]].from];
        has_select |= node->evidence->has_select;
        if (from->is->kind == NODE_TEST)
            return !from->evidence->has_branch && (has_select || graph_selects(graph, from));
        if (from >= node || from->out_count > 1 ||
            (from->evidence->ran && from->weight > WEIGHT_SLIGHT))
            break;
        node = from;
    }
    return false;
}

static struct flow_node *next_step(const struct flow_graph *graph, uint32_t edge) {
    struct flow_node *node = &graph->nodes.items[graph->edges.items[edge].to];
    while (node->is->kind == NODE_JOIN && node->out_count == 1 &&
           graph->edges.items[node->first_out].to > node - graph->nodes.items)
        node = &graph->nodes.items[graph->edges.items[node->first_out].to];
    return node;
}

static void doubt_case(struct flow_graph *graph, uint32_t edge) {
    graph->edges.items[edge].weight = 0;
    struct flow_node *node = next_step(graph, edge);
    for (; node->is->kind == NODE_STEP && node->in_count == 1 && !node->unsure;
         node = &graph->nodes.items[graph->edges.items[node->first_out].to]) {
        node->weight = 0;
        node->unsure = UNSURE_MERGED;
        if (node->out_count != 1)
            break;
    }
}

/* A case that reads like another, which has no code, has lent it its own. */
static void doubt_shared_cases(struct flow_graph *graph, const struct flow_node *choice) {
    struct table codeless = {0};
    for (uint32_t i = choice->first_out; i < choice->first_out + choice->out_count; i++) {
        const struct flow_node *first = next_step(graph, i);
        if (!(first->evidence->anywhere & CODE) && !(first->is->flags & NODE_IS_JUMP))
            table_at(&codeless, first->is->text_hash, 0)->number++;
    }
    for (uint32_t i = choice->first_out; i < choice->first_out + choice->out_count; i++) {
        struct flow_node *node = next_step(graph, i);
        if (!(node->evidence->ran & CODE) || node->is->kind != NODE_STEP ||
            !table_find(&codeless, node->is->text_hash, 0))
            continue;
        for (uint32_t k = choice->first_out; k < choice->first_out + choice->out_count; k++)
            if (next_step(graph, k)->is->text_hash == node->is->text_hash)
                doubt_case(graph, k);
    }
    table_free(&codeless);
}

void weights_assign(struct flow_graph *graph) {
    vec_each (node, &graph->nodes) {
        node->weight = node->is->kind == NODE_EXIT ? 0 : weigh_node(node->evidence);
        if (node->weight > WEIGHT_SLIGHT &&
            !(node->evidence->ran & SIGN_EFFECT && node->is->flags & NODE_CALLS) &&
            is_arm_of_select(graph, node))
            node->weight = WEIGHT_SLIGHT;
    }
    graph->nodes.items->weight = WEIGHT_FIRM;
    vec_each (edge, &graph->edges)
        edge->weight = weigh_edge(edge, &graph->nodes.items[edge->from]);
    vec_each (node, &graph->nodes)
        if (node->is->kind == NODE_SWITCH)
            doubt_shared_cases(graph, node);
}
