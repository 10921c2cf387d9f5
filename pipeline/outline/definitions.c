#include "pipeline/outline/definitions.h"

#include "pipeline/base/intern.h"
#include "pipeline/outline/brackets.h"

enum { SCOPE_DEPTH_MAX = 64, LAMBDA_HEAD_MAX = 64, OPERATOR_TOKENS_MAX = 32 };

/* What has been seen of a declaration. */
struct head {
    const struct token *first, *name, *parameters, *class_key, *initializers;
    bool is_on_demand, is_namespace, is_enum, has_try;
    bool is_name_settled; /* past `->` or `requires` */
};

const struct token *definitions_take_lambda(struct definitions *definitions,
                                            const struct token *open, const struct token *end) {
    uint8_t before = open[-1].kind;
    if (open[1].kind == '[' || before == ']' || before == ')' || before == '>' ||
        before == T_STRING ||
        (token_is_word(open - 1) && before != T_RETURN && before != T_ELSE && before != T_DO))
        return NULL;
    const struct token *at = token_after(open);
    if (at->kind != '(' && at->kind != '{' && at->kind != '<' && at->kind != T_ARROW &&
        !token_is_word(at))
        return NULL;
    for (int left = LAMBDA_HEAD_MAX;
         at < end && left-- && at->kind != ';' && at->kind != ',' && at->kind != '=';) {
        if (at->kind == '{') {
            vec_push(&definitions->all, (struct definition){.name = intern(""),
                                                            .head = open,
                                                            .name_token = open,
                                                            .body = at,
                                                            .is_on_demand = true});
            return token_after(at);
        }
        const struct token *after = at->kind == '<' ? brackets_after_angles(at, end) : NULL;
        at = after ? after : token_after(at);
    }
    return NULL;
}

void definitions_find_lambdas(struct definitions *definitions, const struct token *first,
                              const struct token *end) {
    while (first < end) {
        const struct token *after =
            first->kind == '[' ? definitions_take_lambda(definitions, first, end) : NULL;
        first = after ? after : first + 1;
    }
}

static const struct token *after_name(const struct token *at, const struct token *end) {
    const struct token *after =
        at[1].kind == '<' ? brackets_after_declared_angles(at + 1, end) : NULL;
    return after ? after : at + 1;
}

static const struct token *after_constraints(const struct token *at, const struct token *end) {
    do {
        at++;
        if (at->kind == T_REQUIRES) {
            at = at[1].kind == '(' ? token_after(at + 1) : at + 1;
            at = at->kind == '{' ? token_after(at) : at;
        } else if (at->kind == '(') {
            at = token_after(at);
        } else if (token_is_word(at)) {
            at = after_name(at, end);
        }
    } while (at < end && (at->kind == T_AND || at->kind == T_OR || at->kind == T_SCOPE));
    return at;
}

/* Returns the body's brace, if there is one. */
static const struct token *after_member_initializers(const struct token *at,
                                                     const struct token *end) {
    for (; at < end && at->kind != ';'; at = token_after(at))
        if (at->kind == '{' && at[-1].kind != T_NAME && at[-1].kind != '>')
            break;
    return at;
}

static bool is_macro(const struct tokens *tokens, const struct token *name) {
    return name->kind == T_NAME &&
           (name->macro || token_word(tokens, name)->traits & WORD_LOOKS_LIKE_MACRO);
}

/* Macros with arguments may stand before a function's name, and after its parameters. */
static void offer_name(const struct tokens *tokens, struct head *head, const struct token *name,
                       const struct token *parameters) {
    if (head->is_name_settled || name - 1 == head->class_key)
        return;
    if (head->name && name->kind == T_NAME && !is_macro(tokens, head->name)) {
        bool follows_parameters =
            name[-1].kind == ')' || name[-1].kind == T_QUALIFIER || name[-1].kind == T_SIZEOF;
        bool has_type = head->name != head->first;
        if (is_macro(tokens, name)
                ? follows_parameters || name[-1].kind == T_NAME
                : follows_parameters && has_type && word_is_reserved(token_word(tokens, name)))
            return;
    }
    head->name = name;
    head->parameters = parameters;
}

/* As in `void (*handler(int))(int)` and `int (isalpha)(int)`. */
static void offer_enclosed_name(const struct tokens *tokens, struct head *head,
                                const struct token *open) {
    const struct token *name = open + 1, *after = token_after(open);
    while (name->kind == '*' || name->kind == '&' || name->kind == T_QUALIFIER)
        name++;
    while (name->kind == T_NAME && name[1].kind == T_SCOPE)
        name += 2;
    if (name->kind == T_NAME && name[1].kind == '(' && (after->kind == '(' || after->kind == '['))
        offer_name(tokens, head, name, name + 1);
    else if (name->kind == T_NAME && name + 2 == after && after->kind == '(' &&
             open[1].kind == T_NAME)
        offer_name(tokens, head, name, after);
}

static const struct token *take_operator(const struct tokens *tokens, struct head *head,
                                         const struct token *name, const struct token *end) {
    const struct token *at = name[1].kind == '(' ? token_after(name + 1) : name + 1;
    while (at < end && at < name + OPERATOR_TOKENS_MAX && at->kind != '(' && at->kind != ';' &&
           at->kind != '{')
        at = token_after(at);
    if (at >= end || at->kind != '(')
        return name + 1;
    offer_name(tokens, head, name, at);
    return token_after(at);
}

static const char *name_of(const struct tokens *tokens, const struct head *head) {
    struct word *word = token_word(tokens, head->name);
    if (head->name[-1].kind == '~')
        return intern_format("~%s", word_name(word));
    if (head->name->kind != T_OPERATOR)
        return word_name(word);
    /* Words borrow the text, so only punctuation has to be spelled. */
    static const char *const spellings[T_NAME] = {
        [T_AND] = "&&",        [T_OR] = "||",      [T_SCOPE] = "::",   [T_ARROW] = "->",
        [T_EQUAL] = "==",      [T_UNEQUAL] = "!=", [T_AT_MOST] = "<=", [T_AT_LEAST] = ">=",
        [T_SHIFT_LEFT] = "<<", [T_STRING] = "\"\""};
    const char *name = word_name(word);
    for (const struct token *at = head->name + 1;
         at < head->parameters && at < head->name + OPERATOR_TOKENS_MAX; at++) {
        int first = (int)at->value;
        if (token_is_word(at))
            name = intern_format("%s%s%s", name, token_is_word(at - 1) ? " " : "",
                                 word_name(token_word(tokens, at)));
        else if (spellings[at->kind])
            name = intern_format("%s%s", name, spellings[at->kind]);
        else if (at->kind == T_INCREMENT || at->kind == T_UPDATE)
            name =
                intern_format("%s%c%.*s%s", name, first, at->kind == T_INCREMENT || at->size == 3,
                              (char[]){(char)first, 0}, at->kind == T_UPDATE ? "=" : "");
        else if (at->kind < T_DIRECTIVE)
            name = intern_format("%s%c", name, at->kind);
    }
    return name;
}

/* Whether the declarations of its parameters may follow, as before C89. */
static bool is_old_style(const struct head *head) {
    if (!head->name || head->parameters->span < 2 || !token_is_word(token_after(head->parameters)))
        return false;
    for (uint32_t i = 1; i < head->parameters->span; i++)
        if (head->parameters[i].kind != (i % 2 ? T_NAME : ','))
            return false;
    return true;
}

static const struct token *take_function(struct definitions *definitions, const struct head *head,
                                         const struct token *body) {
    vec_push(&definitions->all,
             (struct definition){name_of(definitions->tokens, head), head->first, head->name,
                                 head->initializers, body, head->has_try, head->is_on_demand});
    token_word(definitions->tokens, head->name)->traits |= WORD_IS_DEFINED;
    const struct token *at = token_after(body);
    while (head->has_try && at->kind == T_CATCH && at[1].kind == '(' &&
           token_after(at + 1)->kind == '{')
        at = token_after(token_after(at + 1));
    return at;
}

/* Notes what a token says of the declaration, and returns the next to look at. */
static const struct token *read_head(struct definitions *definitions, struct head *head,
                                     const struct token *at, const struct token *end) {
    const struct tokens *tokens = definitions->tokens;
    const struct token *after = token_after(at);
    switch (at->kind) {
    case T_NAME:
        head->is_on_demand |= token_word(tokens, at)->traits & WORD_SAYS_INLINE;
        after = after_name(at, end);
        if (after >= end || after->kind != '(' || after[1].kind == '*')
            return after;
        offer_name(tokens, head, at, after);
        return token_after(after);
    case '(':
        offer_enclosed_name(tokens, head, at);
        return after;
    case T_OPERATOR:
        return take_operator(tokens, head, at, end);
    case T_TEMPLATE:
        head->is_on_demand |= at[1].kind == '<' && at[2].kind != '>';
        head->name = NULL;
        return after_name(at, end);
    case T_INLINE:
    case T_CONSTEXPR:
        head->is_on_demand = true;
        return after;
    case T_NAMESPACE:
        head->is_namespace = true;
        return after;
    case T_CLASS:
    case T_ENUM:
        if (!head->is_name_settled) {
            head->is_enum |= at->kind == T_ENUM;
            head->class_key = at[-1].kind == T_CLASS ? head->class_key : at;
            head->name = NULL;
        }
        return after;
    case T_NO_CODE:
        head->name = NULL;
        return after;
    case T_ARROW:
        head->is_name_settled = head->name;
        return after;
    case T_REQUIRES:
        return after_constraints(at, end);
    case T_TRY:
        head->has_try = true;
        return after;
    case T_ATTRIBUTE:
    case T_SIZEOF:
    case T_TYPEOF:
    case T_THROW:
    case T_ASM:
        return after->kind == '(' ? token_after(after) : after;
    case '=':
        after = brackets_find(at, end, ';');
        definitions_find_lambdas(definitions, at, after);
        return after;
    case ':':
        if (head->name && at[-1].kind != T_ACCESS && !(at[-1].kind == T_NAME && head->class_key)) {
            head->initializers = at;
            return after_member_initializers(after, end);
        }
        head->name = NULL;
        if (head->class_key)
            head->is_name_settled = true;
        else
            head->first = after;
        return after;
    default:
        return after;
    }
}

static void find_in_scope(struct definitions *definitions, const struct token *at,
                          const struct token *end, bool is_in_class, int depth) {
    struct head head = {.first = at}, old_style = {0};
    while (at < end) {
        if (at->kind != ';' && at->kind != '{' && at->kind != T_STRAY) {
            if (!is_in_class && head.name && at == token_after(head.parameters) &&
                is_old_style(&head))
                old_style = head;
            at = read_head(definitions, &head, at, end);
            continue;
        }
        definitions->unclosed +=
            at->kind == T_STRAY && at->value == '{' && head.name && !head.is_namespace;
        if (at->kind == '{') {
            if (at == head.first && old_style.name)
                head = old_style;
            old_style.name = NULL;
        }
        if (at->kind == '{' && head.name && !head.is_namespace) {
            head.is_on_demand |= is_in_class;
            at = take_function(definitions, &head, at);
        } else {
            if (at->kind == '{' && !head.is_enum && depth < SCOPE_DEPTH_MAX)
                find_in_scope(definitions, at + 1, at + at->span,
                              is_in_class || (head.class_key && !head.is_namespace), depth + 1);
            at = token_after(at);
        }
        head = (struct head){.first = at};
    }
}

void definitions_find(struct definitions *definitions, const struct token *first,
                      const struct token *end) {
    find_in_scope(definitions, first, end, false, 0);
}
