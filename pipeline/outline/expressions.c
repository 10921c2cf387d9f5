/* The ways through an expression: its ?:, && and ||, and what it calls. */
#include "pipeline/outline/body.h"

#include "pipeline/outline/brackets.h"
#include "pipeline/outline/folding.h"

/* Not the && of `T &&`, or that which takes a label's address. */
static bool is_logical_and(const struct token *token) {
    uint8_t before = token[-1].kind, after = token[1].kind;
    bool ends_operand =
        before == ')' || before == ']' || before == '}' || before == '>' || before == T_INCREMENT ||
        before == T_NUMBER || before == T_STRING ||
        (before >= T_NAME && before != T_TYPE && before != T_QUALIFIER && before < T_IF);
    return ends_operand && after != ')' && after != '>' && after != ',' && after != T_ELLIPSIS;
}

static const struct token *after_angles(const struct token *name, const struct token *end) {
    const struct token *after = name[1].kind == '<' ? brackets_after_angles(name + 1, end) : NULL;
    return after ? after : name + 1;
}

const struct token *expression_next_operator(const struct token *at, const struct token *end) {
    while (at < end) {
        switch (at->kind) {
        case ',':
        case ';':
        case '=':
        case '?':
        case ':':
        case T_UPDATE:
        case T_OR:
            return at;
        case T_AND:
            if (is_logical_and(at))
                return at;
            at++;
            break;
        case T_NAME:
        case T_CAST:
            at = after_angles(at, end);
            break;
        default:
            at = token_after(at);
        }
    }
    return end;
}

/* What follows a trait such as std::is_same<A, B>::value or is_same_v<A, B>, or NULL. */
static const struct token *after_trait(const struct graph *graph, const struct token *at,
                                       const struct token *end) {
    const struct token *after = after_angles(at, end);
    if (after == at + 1)
        return NULL;
    if (after->kind == T_SCOPE && after[1].kind == T_NAME && after[2].kind != '(')
        return after + 2;
    struct bytes name = token_word(graph->tokens, at)->text;
    return name.size > 2 && !memcmp(name.data + name.size - 2, "_v", 2) ? after : NULL;
}

bool expression_is_constant(const struct graph *graph, const struct token *first,
                            const struct token *end) {
    for (const struct token *at = first; at < end;) {
        if (at->kind == T_SIZEOF && at[1].kind == '(')
            at = token_after(at + 1);
        else if (at->kind == T_NAME && at[1].kind == T_SCOPE)
            at += 2;
        else if (at->kind == T_NAME && at->macro != MACRO_CONSTANT)
            at = after_trait(graph, at, end);
        else if (at->kind == '{' || at->kind == '[' ||
                 (at->kind > T_NAME && at->kind != T_TYPE && at->kind != T_TRUE &&
                  at->kind != T_FALSE))
            return false;
        else
            at++;
        if (!at)
            return false;
    }
    return first < end;
}

bool expression_never_ends(const struct graph *graph, const struct token *first,
                           const struct token *end) {
    if (first->kind == T_THROW)
        return true;
    if (first->kind == T_NAME && first[1].kind == T_SCOPE &&
        word_is(token_word(graph->tokens, first), "std"))
        first++;
    first += first->kind == T_SCOPE;
    if (first->kind != T_NAME || first[1].kind != '(' || token_after(first + 1) != end)
        return false;
    const struct word *word = token_word(graph->tokens, first);
    /* A class may have an abort() or a terminate() of its own. */
    bool is_ambiguous =
        first[-1].kind != T_SCOPE && (word->traits & WORD_IS_DEFINED || word_is(word, "terminate"));
    return (word->traits & WORD_NEVER_RETURNS && !is_ambiguous) ||
           bytes_start_with(word->text, "__throw_", 8);
}

static void note_name(struct graph *graph, uint32_t owner, const struct token *name,
                      const struct token *end) {
    struct word *word = token_word(graph->tokens, name);
    const struct token *after = after_angles(name, end);
    bool is_call = after < end && after->kind == '(';
    unsigned flags = 0;
    if (name->macro >= MACRO_BRANCHES)
        flags = NODE_HAS_MACRO | NODE_CALLS;
    else if (name->macro ? name->macro == MACRO_CALLS : is_call && !(word->traits & WORD_IS_HINT))
        flags = NODE_CALLS;
    graph_node(graph, owner)->flags |= flags;
    if (flags)
        graph_count_line(graph, owner, name->line);
    if (name->macro != MACRO_CONSTANT && name->macro != MACRO_EMPTY)
        vec_push(&graph->outline->uses,
                 (struct outline_use){word_name(word), owner, is_call,
                                      name[-1].kind == '.' || name[-1].kind == T_ARROW,
                                      name->macro >= MACRO_BRANCHES});
}

/* A macro may run its arguments any number of times, and all their code is placed at its name. */
void expression_read_macro_arguments(struct graph *graph, uint32_t owner, const struct token *first,
                                     const struct token *end) {
    size_t lines = graph->outline->lines.count;
    for (const struct token *at = first; at < end;) {
        const struct token *after =
            at->kind == '[' ? definitions_take_lambda(graph->definitions, at, end) : NULL;
        if (at->kind == T_NAME)
            note_name(graph, owner, at, end);
        else if (at->kind == '?' || at->kind == T_AND || at->kind == T_OR || at->kind >= T_IF)
            graph_node(graph, owner)->flags |= NODE_HAS_MACRO;
        at = after ? after : at + 1;
    }
    graph->outline->lines.count = lines;
}

static const struct token *read_brackets(struct graph *graph, uint32_t owner,
                                         const struct token *open, const struct token *end) {
    const struct token *after =
        open->kind == '[' ? definitions_take_lambda(graph->definitions, open, end) : NULL;
    if (after)
        return after;
    if (open->kind == '(' && open[1].kind == '{' && token_after(open + 1) == open + open->span &&
        (open[open->span - 2].kind == ';' || open[2].kind >= T_IF))
        statements_read_block(graph, open + 1);
    else
        expression_read(graph, owner, open + 1, open + open->span);
    return token_after(open);
}

/* Text with no ?:, && or || outside its brackets. */
static void read_straight(struct graph *graph, uint32_t owner, const struct token *at,
                          const struct token *end) {
    while (at < end) {
        const struct token *next = at + 1;
        switch (at->kind) {
        case T_NAME:
            note_name(graph, owner, at, end);
            if (at->macro && next < end && next->kind == '(') {
                if (at->macro != MACRO_EMPTY)
                    expression_read_macro_arguments(graph, owner, next, token_after(next));
                next = token_after(next);
            }
            break;
        case T_SIZEOF:
        case T_TYPEOF:
        case T_ATTRIBUTE:
            next = next->kind == '(' ? token_after(next) : next;
            break;
        case T_NEW:
        case T_THROW:
        case T_OPERATOR:
            graph_node(graph, owner)->flags |= NODE_CALLS;
            break;
        case '(':
        case '[':
        case '{':
            next = read_brackets(graph, owner, at, end);
            break;
        case '+':
        case '-':
        case '*':
        case '/':
        case '%':
        case '&':
        case '|':
        case '^':
        case T_SHIFT_LEFT:
        case T_INCREMENT:
        case T_ARROW:
        case T_EQUAL:
        case T_UNEQUAL:
        case T_AT_MOST:
        case T_AT_LEAST:
            if (at[-1].kind == T_NAME || at[-1].kind == ')' || at[-1].kind == ']' ||
                next->kind == T_NAME)
                graph_count_line(graph, owner, at->line);
            break;
        case T_STRAY:
            graph->has_failed = true;
            break;
        default:
            break;
        }
        at = next;
    }
}

static struct ways read_arm(struct graph *graph, struct ways ways, const struct token *first,
                            const struct token *end) {
    if (first >= end)
        return ways;
    graph->open = ways;
    uint32_t arm = graph_append(graph, NODE_STEP, first, end);
    graph_count_line(graph, arm, first[-1].line);
    expression_read(graph, arm, first, end);
    if (expression_never_ends(graph, first, end))
        graph_stop(graph, arm, end);
    return graph_take(graph);
}

/* Returns the end of the second arm. */
static const struct token *read_choice(struct graph *graph, const struct token *first,
                                       const struct token *question, const struct token *end) {
    const struct token *colon = question;
    for (int depth = 1; depth && (colon = expression_next_operator(colon + 1, end)) < end;)
        depth += (colon->kind == '?') - (colon->kind == ':');
    const struct token *last = colon;
    while (last < end && last->kind != ',' && last->kind != ';')
        last = expression_next_operator(last + 1, end);
    struct outcomes outcomes =
        condition_read(graph, first, question, question->line,
                       folding_removes_test(first, question, colon, last) ? NODE_IS_FOLDED : 0);
    unsigned flags = graph->flags;
    graph->flags |= outcomes.is_settled_unseen ? NODE_MAY_BE_ABSENT : 0;
    struct ways ways = read_arm(graph, outcomes.if_true, question + 1, colon);
    graph_merge(graph, &ways, read_arm(graph, outcomes.if_false, colon + 1, last));
    graph->open = ways;
    graph->flags = flags;
    return last;
}

void expression_read(struct graph *graph, uint32_t owner, const struct token *first,
                     const struct token *end) {
    if (!graph_descend(graph))
        return;
    while (first < end) {
        const struct token *at = expression_next_operator(first, end);
        const struct token *weakest = NULL;
        for (; at < end && (at->kind == T_AND || at->kind == T_OR);
             at = expression_next_operator(at + 1, end))
            weakest = weakest && weakest->kind == T_OR && at->kind == T_AND ? weakest : at;
        if (at < end && at->kind == '?') {
            at = read_choice(graph, first, at, end);
        } else if (weakest && (at == end || at->kind != '=')) {
            struct outcomes outcomes = condition_read(graph, first, at, weakest->line, 0);
            graph->open = outcomes.if_true;
            graph_merge(graph, &graph->open, outcomes.if_false);
        } else {
            read_straight(graph, owner, first, at);
            if (at < end && (at->kind == '=' || at->kind == T_UPDATE) && first->kind != '.')
                graph_count_line(graph, owner, at->line);
        }
        first = at + 1;
    }
    graph->depth--;
}
