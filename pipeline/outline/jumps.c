#include "pipeline/outline/jumps.h"

void jumps_break(struct graph *graph, uint32_t node, bool is_continue) {
    struct ways ways = graph_take(graph);
    for (struct jump_target *target = graph->jumps->innermost; target; target = target->outer) {
        if (is_continue && target->switch_node != NO_NODE)
            continue;
        graph_merge(graph, is_continue ? &target->continues : &target->breaks,
                    ways.first ? ways : graph_leave(graph, node, WAY_NEXT));
        ways = (struct ways){0};
        if (!target->may_be_no_loop)
            return;
    }
    if (ways.first) { /* a macro has opened the loop */
        graph_node(graph, node)->flags |= NODE_HAS_MACRO;
        graph->open = ways;
    }
}

void jumps_goto(struct graph *graph, uint32_t node, const struct token *label) {
    vec_push(&graph->jumps->gotos, (struct pending_goto){label, node, graph_take(graph)});
    graph->jumps->has_computed_goto |= !token_is_word(label);
}

void jumps_label(struct graph *graph, uint32_t node, const struct token *label) {
    token_word(graph->tokens, label)->label = node;
    vec_push(&graph->jumps->labels, label);
    graph_node(graph, node)->flags |= NODE_IS_OPEN; /* until a goto is seen to need it */
}

bool jumps_case(struct graph *graph, uint32_t node, bool is_default) {
    struct jump_target *target = graph->jumps->innermost;
    while (target && target->switch_node == NO_NODE)
        target = target->outer;
    if (!target)
        return false;
    is_default &= !target->has_default;
    target->has_default |= is_default;
    graph_lead(graph, graph_leave(graph, target->switch_node, is_default ? WAY_DEFAULT : WAY_CASE),
               node);
    return true;
}

void jumps_finish(struct graph *graph, uint32_t entry) {
    struct jumps *jumps = graph->jumps;
    vec_each (jump, &jumps->gotos) {
        const struct word *word =
            token_is_word(jump->label) ? token_word(graph->tokens, jump->label) : NULL;
        bool is_found = word && word->label > entry;
        graph_lead(graph, jump->ways, is_found ? word->label : NO_NODE);
        if (!is_found)
            graph_node(graph, jump->node)->flags |= word ? NODE_HAS_MACRO : 0;
        else if (!jumps->has_computed_goto && !(word->traits & WORD_IS_IN_MACRO))
            graph_node(graph, word->label)->flags &= ~(unsigned)NODE_IS_OPEN;
    }
    vec_each (label, &jumps->labels)
        token_word(graph->tokens, *label)->label = 0;
    vec_free(&jumps->gotos);
    vec_free(&jumps->labels);
}
