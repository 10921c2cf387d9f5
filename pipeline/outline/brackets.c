#include "pipeline/outline/brackets.h"

/* These keep the search for a `>` from making the work quadratic. */
enum { ARGUMENT_TOKENS_MAX = 96, DECLARED_TOKENS_MAX = 512 };

void brackets_pair(struct tokens *tokens) {
    VEC(struct token *) open = {0};
    vec_each (token, &tokens->all) {
        uint8_t kind = token->kind;
        if (kind == '(' || kind == '[' || kind == '{') {
            vec_push(&open, token);
        } else if (kind == ')' || kind == ']' || kind == '}') {
            uint8_t opener = kind == ')' ? '(' : kind == ']' ? '[' : '{';
            while (kind == '}' && open.count && (*vec_last(&open))->kind != opener)
                open.items[--open.count]->kind = T_STRAY;
            if (open.count && (*vec_last(&open))->kind == opener) {
                struct token *partner = open.items[--open.count];
                partner->span = (uint32_t)(token - partner);
            } else {
                token->kind = T_STRAY;
            }
        }
    }
    vec_each (token, &open)
        (*token)->kind = T_STRAY;
    vec_free(&open);
}

const struct token *brackets_after_angles(const struct token *open, const struct token *end) {
    int depth = 0, left = ARGUMENT_TOKENS_MAX;
    bool has_logic = false;
    for (const struct token *at = open; at < end && left--; at = token_after(at)) {
        if (at->kind == ';' || at->kind == '?' || at->kind == '=')
            break;
        has_logic |=
            at->kind == T_OR || (at->kind == T_AND && at[1].kind != '>' && at[1].kind != ',');
        depth += (at->kind == '<') - (at->kind == '>');
        if (!depth) {
            bool is_sure = at[1].kind == T_SCOPE || at[1].kind == '{' ||
                           (at[1].kind == '(' && at[1].span == 1);
            return !has_logic || is_sure ? at + 1 : NULL;
        }
    }
    return NULL;
}

static const struct token *after_declared_angles(const struct token *open, const struct token *end,
                                                 bool do_spaced_ones_open) {
    int depth = 0, left = DECLARED_TOKENS_MAX;
    for (const struct token *at = open; at < end && at->kind != ';' && left--;
         at = token_after(at)) {
        bool may_open = at == open || (token_is_word(at - 1) &&
                                       (do_spaced_ones_open || !(at->marks & TOKEN_IS_SPACED)));
        depth += (at->kind == '<' && may_open) - (at->kind == '>');
        if (depth <= 0)
            return at + 1;
    }
    return NULL;
}

const struct token *brackets_after_declared_angles(const struct token *open,
                                                   const struct token *end) {
    const struct token *after = after_declared_angles(open, end, true);
    return after ? after : after_declared_angles(open, end, false);
}

const struct token *brackets_find(const struct token *first, const struct token *end,
                                  uint8_t kind) {
    while (first < end && first->kind != kind)
        first = token_after(first);
    return first < end ? first : end;
}

const struct token *brackets_after_attributes(const struct token *token) {
    for (;;) {
        if (token->kind == '[' && token[1].kind == '[')
            token = token_after(token);
        else if (token->kind == T_ATTRIBUTE && token[1].kind == '(')
            token = token_after(token + 1);
        else
            return token;
    }
}
