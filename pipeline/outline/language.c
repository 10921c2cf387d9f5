#include "pipeline/outline/language.h"

static bool shows_cxx(const struct token *token) {
    uint8_t next = token[1].kind;
    switch (token->kind) {
    case T_SCOPE:
        return next == T_NAME && token[-1].kind == T_NAME && token[-2].kind != '[';
    case T_TEMPLATE:
        return next == '<';
    case T_ACCESS:
        return next == ':';
    case T_NAMESPACE:
        return next == '{' || next == T_NAME;
    case T_TRY:
        return next == '{';
    case T_NEW:
    case T_THROW:
        return next == T_NAME || next == T_TYPE || next == T_NUMBER || next == T_STRING;
    case T_CAST:
        return true;
    default:
        return false;
    }
}

void language_guess(struct tokens *tokens) {
    size_t doubtful = 0;
    bool is_hinted = false;
    tokens->is_cxx = true;
    for (const struct token *token = tokens->all.items; token + 1 < vec_last(&tokens->all);
         token++) {
        doubtful += token->marks & TOKEN_MAY_BE_ABSENT;
        if (shows_cxx(token)) {
            if (!(token->marks & TOKEN_MAY_BE_ABSENT))
                return;
            is_hinted = true;
        }
    }
    tokens->is_cxx = is_hinted && 2 * doubtful > tokens->all.count;
}

void language_demote_words(struct tokens *tokens) {
    if (tokens->is_cxx)
        return;
    vec_each (token, &tokens->all)
        if (token->kind == T_NEW || token->kind == T_TRY || token->kind == T_CATCH ||
            token->kind == T_NAMESPACE || token->kind == T_REQUIRES ||
            (token->kind == T_THROW && token[1].kind != ';'))
            token->kind = T_NAME;
}
