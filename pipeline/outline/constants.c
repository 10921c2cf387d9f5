#include "pipeline/outline/constants.h"

#include "pipeline/outline/brackets.h"

enum { DECLARATION_TOKENS_MAX = 256 };

/* For each word, the token up to which it has that meaning. */
struct scope_ends {
    const struct token *as_value, *as_type;
};

/* The end of the first body or declaration from here on. */
static const struct token *end_of_declaration(const struct token *at, const struct token *end) {
    for (int left = DECLARATION_TOKENS_MAX; at < end && left-- && at->kind != ';';
         at = token_after(at))
        if (at->kind == '{' && token_after(at)->kind != ',' && token_after(at)->kind != '{')
            return at + at->span;
    return at;
}

static void note_parameters(struct scope_ends *ends, const struct token *open,
                            const struct token *end) {
    const struct token *after = brackets_after_declared_angles(open, end);
    if (!after)
        return;
    const struct token *last = end_of_declaration(after, end), *first = open + 1;
    int depth = 0;
    for (const struct token *at = open; at < after; at = token_after(at)) {
        depth += (at->kind == '<') - (at->kind == '>');
        if (depth == 1 && at->kind == ',')
            first = at + 1;
        if (depth != 1 || at->kind != T_NAME || at == first || !first ||
            (at[1].kind != ',' && at[1].kind != '=' && at[1].kind != '>'))
            continue;
        if (at == first + 1 && (first->kind == T_CLASS || first->kind == T_QUALIFIER))
            ends[at->value].as_type = last;
        else if (at[-1].kind != '&' && at[-1].kind != '*')
            ends[at->value].as_value = last;
        first = NULL;
    }
}

static void note_variable(struct scope_ends *ends, const struct token *at,
                          const struct token *end) {
    for (int left = DECLARATION_TOKENS_MAX;
         at < end && left-- && at->kind != ';' && at->kind != '('; at = token_after(at))
        if (at->kind == '=' || at->kind == '{') {
            if (at[-1].kind == T_NAME)
                ends[at[-1].value].as_value = end;
            return;
        }
}

/* As in kMaxSize. */
static bool is_named_as_constant(struct bytes name) {
    return name.size > 2 && name.data[0] == 'k' && name.data[1] >= 'A' && name.data[1] <= 'Z';
}

static bool is_constant(const struct tokens *tokens, const struct scope_ends *ends,
                        const struct token *name) {
    if (name->macro || name[1].kind == '(' || name[1].kind == T_SCOPE || name[-1].kind == '.' ||
        name[-1].kind == T_ARROW)
        return false;
    const struct token *end = name[-1].kind == T_SCOPE && name[-2].kind == T_NAME
                                  ? ends[name[-2].value].as_type
                                  : ends[name->value].as_value;
    return (end && name < end) || is_named_as_constant(token_word(tokens, name)->text);
}

void constants_mark(struct tokens *tokens) {
    if (!tokens->is_cxx)
        return;
    struct scope_ends *ends = memory_zeroed(tokens->words.all.count, sizeof *ends);
    VEC(const struct token *) blocks = {0};
    vec_push(&blocks, vec_last(&tokens->all) + 1 - TOKEN_MARGIN);
    vec_each (token, &tokens->all) {
        if (token->kind == '{')
            vec_push(&blocks, token + token->span);
        else if (token->kind == '}')
            blocks.count--;
        else if (token->kind == T_TEMPLATE && token[1].kind == '<')
            note_parameters(ends, token + 1, *vec_last(&blocks));
        else if (token->kind == T_CONSTEXPR)
            note_variable(ends, token, *vec_last(&blocks));
        else if (token->kind == T_NAME && is_constant(tokens, ends, token))
            token->macro = MACRO_CONSTANT;
    }
    vec_free(&blocks);
    free(ends);
}
