/* Labels, and statements that hold no other: expressions, declarations, jumps and macros. */
#include "pipeline/outline/body.h"

#include "pipeline/outline/brackets.h"
#include "pipeline/outline/declarations.h"
#include "pipeline/outline/jumps.h"

static const struct token *after_case(const struct token *at, const struct token *end) {
    for (int depth = 1; depth && at < end && at->kind != ';'; at = token_after(at))
        depth += (at->kind == '?') - (at->kind == ':');
    return at;
}

static const struct token *read_cases(struct graph *graph, const struct token *first,
                                      const struct token *end) {
    const struct token *at = first;
    bool is_default = false;
    while (at < end && (at->kind == T_CASE || at->kind == T_DEFAULT)) {
        is_default |= at->kind == T_DEFAULT;
        at = after_case(at, end);
        const struct token *next = brackets_after_attributes(at);
        if (next > at && next->kind == ';' && (next[1].kind == T_CASE || next[1].kind == T_DEFAULT))
            at = next + 1; /* [[fallthrough]] */
    }
    uint32_t join = graph_append(graph, NODE_JOIN, first, at);
    graph_count_line(graph, join, first->line);
    if (!jumps_case(graph, join, is_default))
        graph_node(graph, join)->flags |= NODE_IS_OPEN;
    return at;
}

static const struct token *after_arguments(const struct token *name) {
    return name[1].kind == '(' ? token_after(name + 1) : name + 1;
}

const struct token *simple_statement_read_labels(struct graph *graph, const struct token *at,
                                                 const struct token *end) {
    while ((at = brackets_after_attributes(at)) < end) {
        graph->statement = NO_NODE;
        if (at->kind == T_CASE || at->kind == T_DEFAULT) {
            at = read_cases(graph, at, end);
        } else if (token_is_word(at) && at[1].kind == ':') {
            uint32_t join = graph_append(graph, NODE_JOIN, at, at + 2);
            graph_count_line(graph, join, at->line);
            jumps_label(graph, join, at);
            at += 2;
        } else if (at->kind == T_NAME && after_arguments(at)->kind == ':') { /* a macro's label */
            uint32_t join = graph_append(graph, NODE_JOIN, at, after_arguments(at) + 1);
            graph_node(graph, join)->flags |= NODE_IS_OPEN;
            jumps_case(graph, join, false);
            at = after_arguments(at) + 1;
        } else if (at->macro == MACRO_EMPTY &&
                   (token_is_word(after_arguments(at)) || after_arguments(at)->kind == '{')) {
            at = after_arguments(at);
        } else {
            break;
        }
    }
    return at;
}

static bool may_be_macro(const struct graph *graph, const struct token *name) {
    return name->kind == T_NAME &&
           (name->macro || token_word(graph->tokens, name)->traits & WORD_LOOKS_LIKE_MACRO);
}

const struct token *simple_statement_macro_body(const struct graph *graph, const struct token *name,
                                                const struct token *end) {
    if (name->kind != T_NAME && name->kind != T_CATCH)
        return NULL;
    const struct token *body = after_arguments(name);
    bool has_arguments = body > name + 1;
    if (body >= end)
        return NULL;
    if (body->kind == '{') /* or else it is a temporary, as in `guard{lock};` */
        return has_arguments || may_be_macro(graph, name) || token_is_word(token_after(body)) ||
                       token_after(body) == end
                   ? body
                   : NULL;
    if (name->macro == MACRO_LOOPS && body->kind != ';')
        return body;
    if (!has_arguments || !token_is_word(body) || body->kind == T_ELSE || body->kind == T_CASE ||
        body->kind == T_DEFAULT || (name->macro && name->macro < MACRO_BRANCHES))
        return NULL;
    if (body->line > body[-1].line)
        return body->column > name->column ? body : NULL;
    return body->kind == T_NAME && (body[1].kind == ';' || body[1].kind == ',') ? NULL : body;
}

/* In a switch, a macro that nothing leads to must hold a label. */
static uint32_t append_step(struct graph *graph, const struct token *first, const struct token *end,
                            bool has_body) {
    const struct jump_target *around = graph->jumps->innermost;
    bool may_be_label = around && around->switch_node != NO_NODE && first->kind == T_NAME &&
                        (has_body ? !first->macro || first->macro == MACRO_UNKNOWN
                                  : !graph->open.first && may_be_macro(graph, first));
    uint32_t step = graph_append(graph, NODE_STEP, first, end);
    if (may_be_label) {
        jumps_case(graph, step, false);
        graph_node(graph, step)->flags |= NODE_IS_OPEN;
    }
    return step;
}

uint32_t simple_statement_add_macro(struct graph *graph, const struct token *name,
                                    const struct token *end, bool has_body) {
    uint32_t step = append_step(graph, name, end, has_body);
    graph_node(graph, step)->flags |= NODE_HAS_MACRO | NODE_CALLS;
    if (end > name + 1 || name->macro)
        graph_count_line(graph, step, name->line);
    expression_read_macro_arguments(graph, step, name, end);
    return step;
}

/* What follows a macro that is a statement with no semicolon, or NULL. */
static const struct token *after_bare_macro(const struct graph *graph, const struct token *name,
                                            const struct token *end) {
    if (name->kind != T_NAME)
        return NULL;
    const struct token *after = after_arguments(name);
    if (after >= end || after->kind >= T_IF)
        return after;
    bool is_on_own_line =
        after->line > after[-1].line &&
        (token_is_word(after) || after->kind == '*' || after->kind == T_INCREMENT);
    return is_on_own_line && (may_be_macro(graph, name) || (after > name + 1 && after->kind != '*'))
               ? after
               : NULL;
}

/* Its semicolon, or where one is missing. */
static const struct token *end_of_statement(const struct token *first, const struct token *end) {
    const struct token *at = token_after(first);
    while (at < end && at->kind != ';' &&
           (at->kind < T_IF || (first->kind == T_ASM && at->kind == T_GOTO)))
        at = token_after(at);
    return at;
}

static void read_jump(struct graph *graph, uint32_t step, const struct token *first,
                      const struct token *last) {
    const struct token *value = first + 1;
    bool is_named_constant =
        value + 1 == last && value->kind == T_NAME && !value->macro && may_be_macro(graph, value);
    if (first->kind != T_RETURN || value == last || is_named_constant ||
        expression_is_constant(graph, value, last))
        graph_node(graph, step)->flags |= NODE_IS_JUMP;
    if (first->kind == T_RETURN)
        expression_read(graph, step, value, last);
    else
        expression_read_macro_arguments(graph, step, value + token_is_word(value), last);
    if (first->kind == T_RETURN)
        graph_merge(graph, &graph->jumps->returns, graph_take(graph));
    else if (first->kind == T_GOTO)
        jumps_goto(graph, step, value);
    else
        jumps_break(graph, step, first->kind == T_CONTINUE);
}

/* Returns what follows the class that the statement defines, or its start if it defines none. */
static const struct token *read_local_class(struct graph *graph, const struct token *first,
                                            const struct token *last) {
    if (first->kind != T_CLASS)
        return first;
    const struct token *body = brackets_find(first, last, '{');
    if (body == last || brackets_find(first, body, '=') < body)
        return first;
    definitions_find(graph->definitions, first, token_after(body));
    return token_after(body);
}

const struct token *simple_statement_read(struct graph *graph, const struct token *first,
                                          const struct token *end) {
    if (first->kind == ';')
        return first + 1;
    const struct token *bare = after_bare_macro(graph, first, end);
    const struct token *last = bare ? bare : end_of_statement(first, end);
    const struct token *after = last + (last->kind == ';');
    const struct token *code_start = read_local_class(graph, first, last);
    enum statement_code code = declaration_code(graph->tokens, first, last);
    if (code == CODE_NONE) {
        definitions_find_lambdas(graph->definitions, code_start, last);
        return after;
    }
    if (bare) {
        simple_statement_add_macro(graph, first, bare, false);
        return after;
    }
    uint32_t step = append_step(graph, first, after, false);
    graph_count_line(graph, step, first->line);
    if (code == CODE_IMPLIED)
        graph_node(graph, step)->flags |= NODE_CALLS;
    if (first + 1 == last && first->kind == T_NAME && !first->macro) /* as in Py_RETURN_NONE; */
        graph_node(graph, step)->flags |= NODE_HAS_MACRO | NODE_CALLS;
    if (first->kind >= T_BREAK) {
        read_jump(graph, step, first, last);
    } else if (first->kind == T_ASM) {
        bool may_jump = brackets_find(first, last, T_GOTO) < last;
        graph_node(graph, step)->flags |= NODE_CALLS | (may_jump ? NODE_HAS_MACRO : 0);
        graph->jumps->has_computed_goto |= may_jump;
    } else {
        expression_read(graph, step, code_start, last);
        if (expression_never_ends(graph, first, last))
            graph_stop(graph, step, last);
    }
    return after;
}
