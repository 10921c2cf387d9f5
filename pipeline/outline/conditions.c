/* A condition as tests, one for each term. */
#include "pipeline/outline/body.h"

#include "pipeline/outline/brackets.h"

struct decision {
    struct graph *graph;
    unsigned flags;
    uint32_t line; /* where gcc places the first test */
    uint32_t first_test, last_test;
    const struct token *last_operator, *wrapper;
    bool is_settled_unseen;
};

struct operand {
    const struct token *first, *end;
    const struct token *wrapper; /* the outermost macro that was taken off */
    bool is_negated;
};

/* Takes off parentheses, hints and any `!` before them. */
static struct operand unwrap(const struct graph *graph, const struct token *first,
                             const struct token *end) {
    struct operand operand = {first, end, NULL, false};
    for (bool is_negated = false; first < end;) {
        if (first->kind == '!') {
            is_negated = !is_negated;
            first++;
            continue;
        }
        bool is_hint =
            first->kind == T_NAME && token_word(graph->tokens, first)->traits & WORD_IS_HINT;
        const struct token *open = first + is_hint;
        if (open->kind != '(' || open[1].kind == '{' || token_after(open) != end)
            break;
        if (is_hint && !operand.wrapper &&
            !bytes_start_with(token_word(graph->tokens, first)->text, "__builtin", 9))
            operand.wrapper = first;
        first = open + 1;
        end = is_hint ? brackets_find(first, end - 1, ',') : end - 1;
        operand = (struct operand){first, end, operand.wrapper, is_negated};
    }
    return operand;
}

/* T_OR or T_AND, whichever binds last. T_END if the text is not split at either. */
static uint8_t weakest_operator(const struct token *first, const struct token *end) {
    uint8_t weakest = T_END;
    for (const struct token *at = first; (at = expression_next_operator(at, end)) < end; at++) {
        if (at->kind != T_AND && at->kind != T_OR)
            return T_END;
        weakest = weakest == T_OR ? T_OR : at->kind;
    }
    return weakest;
}

static struct outcomes read_constant(struct decision *decision, struct operand operand) {
    struct graph *graph = decision->graph;
    const struct token *token = operand.first;
    for (; token->kind == '!'; token++)
        operand.is_negated = !operand.is_negated;
    if (token + 1 == operand.end && token->kind != T_NAME && token->kind != T_STRING) {
        bool is_true = token->kind == T_NUMBER ? token->value : token->kind != T_FALSE;
        return is_true != operand.is_negated ? (struct outcomes){.if_true = graph_take(graph)}
                                             : (struct outcomes){.if_false = graph_take(graph)};
    }
    decision->is_settled_unseen = true;
    decision->flags |= NODE_MAY_BE_ABSENT;
    uint32_t join = graph_append(graph, NODE_JOIN, operand.first, operand.end);
    return (struct outcomes){.if_true = graph_take(graph),
                             .if_false = graph_leave(graph, join, WAY_NEXT)};
}

static struct outcomes read_term(struct decision *decision, const struct token *first,
                                 const struct token *end, struct operand inner) {
    struct graph *graph = decision->graph;
    uint32_t test = graph_add(graph, NODE_TEST, first, end);
    if (decision->first_test == NO_NODE)
        decision->first_test = test;
    decision->last_test = test;
    struct outline_node *node = graph_node(graph, test);
    node->flags |= decision->flags | (decision->wrapper ? NODE_IS_WRAPPED : 0);
    node->decision = decision->first_test;
    if (decision->last_operator)
        node->operator_before = position_of(decision->last_operator);
    size_t lines = graph->outline->lines.count;
    graph_count_line(graph, test,
                     decision->last_operator ? decision->last_operator->line : decision->line);
    expression_read(graph, test, inner.first, inner.end);
    const struct token *wrapper = decision->wrapper ? decision->wrapper : inner.wrapper;
    if (wrapper) {
        graph->outline->lines.count = lines;
        graph_count_line(graph, test, wrapper->line);
    }
    /* gcov lists them on the last line of the block that they leave. In C, a call ends the block
     * before it, and only the operator's line is left. */
    bool is_split = !graph->tokens->is_cxx && graph_node(graph, test)->flags & NODE_CALLS;
    uint32_t line = 0;
    for (size_t i = lines; i < (is_split ? lines + 1 : graph->outline->lines.count); i++)
        if (graph->outline->lines.items[i].node == test &&
            graph->outline->lines.items[i].line > line)
            line = graph->outline->lines.items[i].line;
    graph_node(graph, test)->outcome_line = line;
    graph_lead(graph, graph_take(graph), test);
    struct ways if_true = graph_leave(graph, test, WAY_TRUE);
    return (struct outcomes){.if_true = if_true, .if_false = graph_leave(graph, test, WAY_FALSE)};
}

static struct outcomes read_operand(struct decision *decision, const struct token *first,
                                    const struct token *end);

static struct outcomes read_chain(struct decision *decision, const struct token *first,
                                  const struct token *end, uint8_t kind) {
    struct graph *graph = decision->graph;
    struct ways settled = {0};
    for (;;) {
        const struct token *at = expression_next_operator(first, end);
        while (at < end && at->kind != kind)
            at = expression_next_operator(at + 1, end);
        struct outcomes outcomes = read_operand(decision, first, at);
        graph_merge(graph, &settled, kind == T_OR ? outcomes.if_true : outcomes.if_false);
        struct ways onward = kind == T_OR ? outcomes.if_false : outcomes.if_true;
        if (at == end)
            return kind == T_OR ? (struct outcomes){.if_true = settled, .if_false = onward}
                                : (struct outcomes){.if_true = onward, .if_false = settled};
        graph->open = onward;
        if (decision->last_test != NO_NODE)
            graph_node(graph, decision->last_test)->operator_after = position_of(at);
        decision->last_test = NO_NODE;
        decision->last_operator = at;
        first = at + 1;
    }
}

static struct outcomes read_operand(struct decision *decision, const struct token *first,
                                    const struct token *end) {
    struct graph *graph = decision->graph;
    struct outcomes outcomes = {0};
    if (!graph_descend(graph))
        return outcomes;
    struct operand inner = unwrap(graph, first, end);
    uint8_t kind = weakest_operator(inner.first, inner.end);
    if (kind) {
        const struct token *around = decision->wrapper;
        decision->wrapper = around ? around : inner.wrapper;
        outcomes = read_chain(decision, inner.first, inner.end, kind);
        decision->wrapper = around;
        if (inner.is_negated)
            outcomes =
                (struct outcomes){.if_true = outcomes.if_false, .if_false = outcomes.if_true};
    } else if (expression_is_constant(graph, inner.first, inner.end)) {
        outcomes = read_constant(decision, inner);
    } else {
        outcomes = read_term(decision, first, end, inner);
    }
    graph->depth--;
    return outcomes;
}

struct outcomes condition_read(struct graph *graph, const struct token *first,
                               const struct token *end, uint32_t line, unsigned flags) {
    struct decision decision = {
        .graph = graph, .flags = flags, .line = line, .first_test = NO_NODE, .last_test = NO_NODE};
    struct outcomes outcomes = read_operand(&decision, first, end);
    outcomes.is_settled_unseen = decision.is_settled_unseen;
    return outcomes;
}
