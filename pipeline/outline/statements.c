/* The ways through a function's statements. */
#include "pipeline/outline/body.h"

#include "pipeline/outline/brackets.h"
#include "pipeline/outline/jumps.h"

/* Each reader returns what follows its statement. `end` is the brace that closes the block. */
static const struct token *read_statement(struct graph *graph, const struct token *at,
                                          const struct token *end);

static const struct token *fail(struct graph *graph, const struct token *end) {
    graph->has_failed = true;
    return end;
}

/* A statement in a doubtful group of #if gets a way around it, as does an `else` with no `if`. */
static const struct token *read_optional(struct graph *graph, const struct token *at,
                                         const struct token *end) {
    graph->statement = NO_NODE;
    uint32_t join = graph_append(graph, NODE_JOIN, at, at);
    at = read_statement(graph, at, end);
    graph_merge(graph, &graph->open, graph_leave(graph, join, WAY_NEXT));
    return at;
}

void statements_read_block(struct graph *graph, const struct token *open) {
    uint32_t statement = graph->statement;
    for (const struct token *at = open + 1, *end = open + open->span;
         at < end && !graph->has_failed;) {
        if (at->kind == T_ELSE) /* a macro holds its `if` */
            at = read_optional(graph, at + 1, end);
        else if (at->marks & ~open->marks & TOKEN_MAY_BE_ABSENT &&
                 (at->kind >= T_IF || at->kind == '{' || at->kind == T_THROW))
            at = read_optional(graph, at, end);
        else
            at = read_statement(graph, at, end);
    }
    graph->statement = statement;
}

/* Reads the `init;` that a condition may start with, and returns the rest. */
static const struct token *read_init(struct graph *graph, uint32_t step, const struct token *open) {
    const struct token *close = open + open->span, *semicolon = brackets_find(open + 1, close, ';');
    if (semicolon == close)
        return open + 1;
    expression_read(graph, step, open + 1, semicolon);
    return semicolon + 1;
}

/* `keyword (condition)`. A constant one has no code. */
static struct outcomes read_guard(struct graph *graph, const struct token *keyword,
                                  unsigned flags) {
    const struct token *open = keyword + 1, *close = open + open->span;
    bool is_constant = expression_is_constant(graph, open + 1, close);
    uint32_t step = graph_append(graph, is_constant ? NODE_JOIN : NODE_STEP, keyword, close + 1);
    if (!is_constant)
        graph_count_line(graph, step, keyword->line);
    return condition_read(graph, read_init(graph, step, open), close, keyword->line, flags);
}

static const struct token *read_if(struct graph *graph, const struct token *at,
                                   const struct token *end) {
    struct ways after = {0};
    unsigned flags = graph->flags;
    for (bool goes_on = true; goes_on;) {
        struct outcomes outcomes;
        graph->statement = NO_NODE;
        if (at[1].kind == '(') {
            outcomes = read_guard(graph, at, 0);
            at = token_after(at + 1);
        } else { /* constexpr, consteval, or a macro for one of them or for a whole condition */
            const struct token *word = at + 1 + (at[1].kind == '!');
            if (!token_is_word(word))
                return fail(graph, end);
            const struct token *body = word[1].kind == '(' ? token_after(word + 1) : word + 1;
            bool is_constant = word->kind == T_CONSTEXPR ||
                               token_word(graph->tokens, word)->traits & WORD_SAYS_INLINE;
            uint32_t node = graph_append(graph, is_constant ? NODE_JOIN : NODE_STEP, at, body);
            if (is_constant) {
                outcomes =
                    (struct outcomes){graph_take(graph), graph_leave(graph, node, WAY_NEXT), true};
            } else {
                graph_count_line(graph, node, at->line);
                outcomes = condition_read(graph, at + 1, body, at->line, 0);
            }
            at = body;
        }
        graph->flags |= outcomes.is_settled_unseen ? NODE_MAY_BE_ABSENT : 0;
        graph->open = outcomes.if_true;
        at = read_statement(graph, at, end);
        graph_merge(graph, &after, graph->open);
        graph->open = outcomes.if_false;
        goes_on = at->kind == T_ELSE && at[1].kind == T_IF && !graph->has_failed;
        if (goes_on)
            at++;
        else if (at->kind == T_ELSE)
            at = read_statement(graph, at + 1, end);
    }
    graph_merge(graph, &graph->open, after);
    graph->flags = flags;
    return at;
}

static const struct token *read_body(struct graph *graph, struct jump_target *target,
                                     const struct token *at, const struct token *end) {
    target->outer = graph->jumps->innermost;
    graph->jumps->innermost = target;
    at = read_statement(graph, at, end);
    graph->jumps->innermost = target->outer;
    graph_merge(graph, &graph->open, target->continues);
    return at;
}

/* The body of a loop that goes on at `again`. */
static const struct token *read_loop_body(struct graph *graph, struct outcomes outcomes,
                                          uint32_t again, const struct token *at,
                                          const struct token *end) {
    struct jump_target loop = {.switch_node = NO_NODE, .breaks = outcomes.if_false};
    graph->open = outcomes.if_true;
    at = read_body(graph, &loop, at, end);
    graph_lead(graph, graph->open, again);
    graph->open = loop.breaks;
    return at;
}

static const struct token *read_while(struct graph *graph, const struct token *at,
                                      const struct token *end) {
    uint32_t head = (uint32_t)graph->outline->nodes.count;
    return read_loop_body(graph, read_guard(graph, at, NODE_IS_LOOP), head, token_after(at + 1),
                          end);
}

static const struct token *read_do(struct graph *graph, const struct token *at,
                                   const struct token *end) {
    uint32_t head = graph_append(graph, NODE_JOIN, at, at + 1);
    struct jump_target loop = {.switch_node = NO_NODE};
    at = read_body(graph, &loop, at + 1, end);
    if (at->kind != T_WHILE || at[1].kind != '(')
        return fail(graph, end);
    graph->statement = NO_NODE;
    struct outcomes outcomes = read_guard(graph, at, NODE_IS_LOOP);
    graph_lead(graph, outcomes.if_true, head);
    graph->open = outcomes.if_false;
    graph_merge(graph, &graph->open, loop.breaks);
    at = token_after(at + 1);
    return at + (at->kind == ';');
}

/* A range, or clauses that a macro holds. The test's text is the colon, where compilers put it. */
static const struct token *read_range_for(struct graph *graph, const struct token *at,
                                          const struct token *end) {
    const struct token *open = at + 1, *close = open + open->span;
    uint32_t step = graph_append(graph, NODE_STEP, at, close + 1);
    graph_count_line(graph, step, at->line);
    const struct token *first = read_init(graph, step, open),
                       *colon = brackets_find(first, close, ':');
    uint32_t test = colon < close ? graph_add(graph, NODE_TEST, colon, colon + 1)
                                  : graph_add(graph, NODE_TEST, first, close);
    expression_read(graph, step, colon < close ? colon + 1 : first, close);
    graph_lead(graph, graph_take(graph), test);
    struct outline_node *node = graph_node(graph, test);
    node->flags |= NODE_IS_LOOP | NODE_CALLS | (colon < close ? 0 : NODE_HAS_MACRO);
    node->decision = test;
    node->outcome_line = close[-1].line;
    struct outcomes outcomes = {.if_true = graph_leave(graph, test, WAY_TRUE)};
    outcomes.if_false = graph_leave(graph, test, WAY_FALSE);
    return read_loop_body(graph, outcomes, test, close + 1, end);
}

static const struct token *read_for(struct graph *graph, const struct token *at,
                                    const struct token *end) {
    const struct token *open = at + 1, *close = open + open->span;
    const struct token *first = brackets_find(open + 1, close, ';');
    const struct token *second = first < close ? brackets_find(first + 1, close, ';') : close;
    if (second == close)
        return read_range_for(graph, at, end);
    bool has_init = first > open + 1, has_condition = second > first + 1;
    uint32_t init =
        graph_append(graph, has_init || has_condition ? NODE_STEP : NODE_JOIN, at, first + 1);
    if (has_init || has_condition)
        graph_count_line(graph, init, at->line);
    expression_read(graph, init, open + 1, first);
    uint32_t again = graph_append(graph, NODE_JOIN, first + 1, first + 1);
    struct outcomes outcomes =
        has_condition ? condition_read(graph, first + 1, second, first[1].line, NODE_IS_LOOP)
                      : (struct outcomes){.if_true = graph_take(graph)};
    if (second + 1 < close) {
        uint32_t increment = graph_append(graph, NODE_STEP, second + 1, close);
        graph_count_line(graph, increment, second[1].line);
        expression_read(graph, increment, second + 1, close);
        graph_lead(graph, graph_take(graph), again);
        again = increment;
    }
    return read_loop_body(graph, outcomes, again, close + 1, end);
}

static const struct token *read_switch(struct graph *graph, const struct token *at,
                                       const struct token *end) {
    const struct token *open = at + 1, *close = open + open->span;
    uint32_t step = graph_append(graph, NODE_STEP, at, close + 1);
    graph_count_line(graph, step, at->line);
    const struct token *first = read_init(graph, step, open);
    struct jump_target target = {.switch_node = graph_add(graph, NODE_SWITCH, first, close)};
    graph_node(graph, target.switch_node)->outcome_line = at->line;
    expression_read(graph, target.switch_node, first, close);
    graph_lead(graph, graph_take(graph), target.switch_node);
    at = read_body(graph, &target, close + 1, end);
    graph_merge(graph, &graph->open, target.breaks);
    if (!target.has_default)
        graph_merge(graph, &graph->open, graph_leave(graph, target.switch_node, WAY_DEFAULT));
    return at;
}

static const struct token *read_handlers(struct graph *graph, uint32_t start,
                                         const struct token *at) {
    struct ways after = graph_take(graph);
    while (at->kind == T_CATCH && at[1].kind == '(' && token_after(at + 1)->kind == '{') {
        const struct token *body = token_after(at + 1);
        graph->open = graph_leave(graph, start, WAY_NEXT);
        graph->statement = NO_NODE;
        uint32_t handler = graph_append(graph, NODE_STEP, at, body);
        graph_node(graph, handler)->flags |= NODE_IS_OPEN | NODE_CALLS;
        graph_count_line(graph, handler, at->line);
        statements_read_block(graph, body);
        graph_merge(graph, &after, graph_take(graph));
        at = token_after(body);
    }
    graph->open = after;
    return at;
}

static const struct token *read_try(struct graph *graph, const struct token *at) {
    uint32_t start = graph_append(graph, NODE_JOIN, at, at + 1);
    statements_read_block(graph, at + 1);
    return read_handlers(graph, start, token_after(at + 1));
}

/* The macro may be a loop, a condition, a handler or a label. */
static const struct token *read_macro_with_body(struct graph *graph, const struct token *name,
                                                const struct token *body, const struct token *end) {
    uint32_t head = simple_statement_add_macro(graph, name, body, true);
    struct jump_target loop = {.switch_node = NO_NODE,
                               .may_be_no_loop = name->macro != MACRO_LOOPS};
    const struct token *at = read_body(graph, &loop, body, end);
    graph_lead(graph, graph->open, head);
    graph->open = loop.breaks;
    graph_merge(graph, &graph->open, graph_leave(graph, head, WAY_NEXT));
    return at;
}

static const struct token *read_unlabelled(struct graph *graph, const struct token *at,
                                           const struct token *end) {
    bool has_parentheses = at[1].kind == '(';
    switch (at->kind) {
    case '{':
        statements_read_block(graph, at);
        return token_after(at);
    case T_IF:
        return read_if(graph, at, end);
    case T_DO:
        return read_do(graph, at, end);
    case T_WHILE:
        return has_parentheses ? read_while(graph, at, end) : fail(graph, end);
    case T_FOR:
        return has_parentheses ? read_for(graph, at, end) : fail(graph, end);
    case T_SWITCH:
        return has_parentheses ? read_switch(graph, at, end) : fail(graph, end);
    case T_ELSE:
        return fail(graph, end);
    default:
        break;
    }
    if (at->kind == T_TRY && at[1].kind == '{')
        return read_try(graph, at);
    const struct token *body = simple_statement_macro_body(graph, at, end);
    return body ? read_macro_with_body(graph, at, body, end)
                : simple_statement_read(graph, at, end);
}

static const struct token *read_statement(struct graph *graph, const struct token *at,
                                          const struct token *end) {
    if (!graph_descend(graph))
        return end;
    at = simple_statement_read_labels(graph, at, end);
    graph->statement = NO_NODE;
    at = at < end ? read_unlabelled(graph, at, end) : end;
    graph->depth--;
    return at < end ? at : end;
}

static void read_member_initializers(struct graph *graph, const struct token *at,
                                     const struct token *body) {
    for (const struct token *first = at; at < body; at = token_after(at)) {
        if ((at->kind != '(' && at->kind != '{') ||
            (token_after(at) != body && token_after(at)->kind != ',' &&
             token_after(at)->kind != T_ELLIPSIS))
            continue;
        graph->statement = NO_NODE;
        uint32_t step = graph_append(graph, NODE_STEP, first, token_after(at));
        graph_count_line(graph, step, first->line);
        expression_read(graph, step, first, token_after(at));
        first = brackets_find(at, body, ',') + 1;
        at = first - 1;
    }
}

void statements_read_function(struct graph *graph, struct definition definition) {
    struct jumps jumps = {0};
    graph->jumps = &jumps;
    graph->statement = NO_NODE;
    uint32_t entry = graph_append(graph, NODE_ENTRY, definition.head, definition.body + 1);
    graph_count_line(graph, entry, definition.name_token->line);
    if (definition.initializers)
        read_member_initializers(graph, definition.initializers + 1, definition.body);
    statements_read_block(graph, definition.body);
    const struct token *after = token_after(definition.body);
    if (definition.has_handlers)
        after = read_handlers(graph, entry, after);
    graph->statement = NO_NODE;
    uint32_t exit_node = graph_add(graph, NODE_EXIT, after - 1, after);
    graph_lead(graph, graph_take(graph), exit_node);
    graph_lead(graph, jumps.returns, exit_node);
    jumps_finish(graph, entry);
    graph->jumps = NULL;
}
