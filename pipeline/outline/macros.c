#include "pipeline/outline/macros.h"

enum { MACRO_DEPTH_MAX = 16, PARAMETER_TOKENS_MAX = 64 };

struct macro *macros_find(const struct macros *macros, const struct token *name) {
    uint32_t definition = token_word(macros->tokens, name)->definition;
    return definition ? &macros->all.items[definition - 1] : NULL;
}

static void add(struct macros *macros, const struct token *name, struct macro macro) {
    if (macro.doubt == DOUBT_CONTRARY && macros_find(macros, name))
        return;
    vec_push(&macros->all, macro);
    token_word(macros->tokens, name)->definition = (uint32_t)macros->all.count;
}

void macros_define(struct macros *macros, const struct token *name, enum doubt doubt) {
    struct macro macro = {.body = name + 1, .doubt = doubt};
    if (name[1].kind == '(' && !(name[1].marks & TOKEN_IS_SPACED)) {
        macro.parameters = name + 1;
        while (macro.body->kind && macro.body[-1].kind != ')')
            macro.body++;
    }
    for (const struct token *token = macro.body; token->kind; token++)
        if (token->kind == T_NAME)
            token_word(macros->tokens, token)->traits |= WORD_IS_IN_MACRO;
    add(macros, name, macro);
}

void macros_undefine(struct macros *macros, const struct token *name, enum doubt doubt) {
    add(macros, name, (struct macro){.doubt = doubt});
}

static bool is_parameter(const struct macro *macro, const struct token *name) {
    for (const struct token *token = macro->parameters;
         token && token < macro->body && token < macro->parameters + PARAMETER_TOKENS_MAX; token++)
        if (token->kind == T_NAME && token->value == name->value)
            return true;
    return false;
}

/* The last token of the parentheses that start here. */
static const struct token *closing(const struct token *token) {
    for (int depth = 0; token[1].kind; token++)
        if ((depth += (token->kind == '(') - (token->kind == ')')) <= 0)
            break;
    return token;
}

static bool is_while_zero(const struct token *token) {
    return token->kind == T_WHILE && token[1].kind == '(' && token[3].kind == ')' &&
           (token[2].kind == T_FALSE || (token[2].kind == T_NUMBER && !token[2].value));
}

static enum macro_kind kind_of_name(struct macros *macros, const struct token *name, int depth);

static enum macro_kind kind_of_body(struct macros *macros, const struct macro *macro, int depth) {
    enum macro_kind kind = MACRO_EMPTY;
    bool is_discarded = false, has_loop = false;
    const struct token *token = macro->body;
    for (; token->kind; token++) {
        enum macro_kind part = MACRO_EMPTY;
        if (token->kind == T_CASE || token->kind == T_DEFAULT)
            return MACRO_UNKNOWN;
        if (is_while_zero(token)) {
            token += 3;
        } else if (token->kind == '(' && token[1].kind == T_TYPE && token[2].kind == ')') {
            is_discarded |= word_is(token_word(macros->tokens, token + 1), "void");
            token += 2;
        } else if (token[1].kind == '(' && (token->kind == T_ATTRIBUTE || token->kind == T_SIZEOF ||
                                            token->kind == T_NO_CODE)) {
            part = token->kind == T_SIZEOF && !is_discarded ? MACRO_CONSTANT : MACRO_EMPTY;
            token = closing(token + 1);
        } else if (token->kind == T_NAME && is_parameter(macro, token)) {
            part = token[1].kind == '(' ? MACRO_CALLS : is_discarded ? MACRO_EMPTY : MACRO_PLAIN;
        } else if (token->kind == T_NAME) {
            part = kind_of_name(macros, token, depth + 1);
            if (part == MACRO_EMPTY && token[1].kind == '(')
                token = closing(token + 1);
            else if (part == MACRO_NONE && token[1].kind == '(')
                part = MACRO_CALLS;
            else if (part == MACRO_NONE)
                part = is_discarded ? MACRO_EMPTY : MACRO_PLAIN;
        } else if ((token->kind >= T_IF && token->kind != T_DO) || token->kind == '?' ||
                   token->kind == T_AND || token->kind == T_OR || token->kind == T_THROW ||
                   token->kind == T_TRY || token->kind == T_CATCH) {
            part = MACRO_BRANCHES;
            has_loop |= token->kind == T_FOR || token->kind == T_WHILE;
        } else if (token->kind == T_NUMBER || token->kind == T_STRING || token->kind == T_TRUE ||
                   token->kind == T_FALSE) {
            part = is_discarded ? MACRO_EMPTY : MACRO_CONSTANT;
        } else if (token->kind != T_DO &&
                   (token->kind >= T_DIRECTIVE || !strchr("(){};", token->kind))) {
            bool has_effect = token->kind == '=' || token->kind == T_UPDATE ||
                              token->kind == T_INCREMENT || token->kind == T_ASM;
            part = has_effect ? MACRO_PLAIN : MACRO_CONSTANT;
        }
        kind = part > kind ? part : kind;
    }
    return kind == MACRO_BRANCHES && has_loop && token[-1].kind == ')' ? MACRO_LOOPS : kind;
}

static enum macro_kind kind_of_name(struct macros *macros, const struct token *name, int depth) {
    struct macro *macro = macros_find(macros, name);
    bool is_called = name[1].kind == '(';
    unsigned traits = token_word(macros->tokens, name)->traits;
    if (traits & WORD_IS_HINT)
        return MACRO_NONE;
    if (!macro || !macro->body)
        return is_called && traits & WORD_LOOKS_LIKE_MACRO ? MACRO_UNKNOWN : MACRO_NONE;
    if (macro->parameters && !is_called && !depth)
        return MACRO_NONE;
    if (!macro->kind) {
        macro->kind = MACRO_CALLS; /* what it is inside itself */
        macro->kind = depth < MACRO_DEPTH_MAX ? kind_of_body(macros, macro, depth) : MACRO_UNKNOWN;
        /* This build may well have given it another body. */
        if (macro->doubt >= DOUBT_PLATFORM && macro->parameters && macro->kind < MACRO_BRANCHES)
            macro->kind = MACRO_UNKNOWN;
    }
    bool is_renamed_call = is_called && !macro->parameters && macro->kind == MACRO_PLAIN;
    return is_renamed_call ? MACRO_NONE : macro->kind;
}

enum macro_kind macros_kind_of(struct macros *macros, const struct token *name) {
    return kind_of_name(macros, name, 0);
}
