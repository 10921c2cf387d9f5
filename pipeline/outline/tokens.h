/* A C or C++ text as tokens. Any bytes will do. */
#ifndef TRACEMILL_OUTLINE_TOKENS_H
#define TRACEMILL_OUTLINE_TOKENS_H

#include "pipeline/outline/words.h"

enum token_mark {
    TOKEN_MAY_BE_ABSENT = 1 << 0, /* in a group of #if of which nothing is known */
    TOKEN_IS_SPACED = 1 << 1,     /* it does not touch the token before it */
};

/* What a name stands for. Each may do all that those before it do. */
enum macro_kind {
    MACRO_NONE,
    MACRO_EMPTY, /* gives no code */
    MACRO_CONSTANT,
    MACRO_PLAIN, /* straight code */
    MACRO_CALLS,
    MACRO_BRANCHES,
    MACRO_LOOPS,   /* has a loop whose body follows the macro */
    MACRO_UNKNOWN, /* looks like a macro, or has a `case` */
};

struct token {
    uint32_t line, column, size;
    uint32_t value; /* a word's index, a number's value, or an operator's first character */
    uint32_t span;  /* how many tokens on its closing bracket, or its directive's end, is */
    uint8_t kind;   /* enum token_kind, or a character of punctuation */
    uint8_t macro;  /* enum macro_kind */
    uint8_t marks;
};

/* This many T_END stand before and after the tokens, so that looking around needs no check. */
enum { TOKEN_MARGIN = 4 };

struct tokens {
    VEC(struct token) all;
    struct lexicon words;
    bool is_cxx;
};

void tokens_read(struct tokens *tokens, struct bytes text);
void tokens_free(struct tokens *tokens);

static inline bool token_is_word(const struct token *token) {
    return token->kind >= T_NAME;
}

static inline struct word *token_word(const struct tokens *tokens, const struct token *token) {
    return &tokens->words.all.items[token->value];
}

/* The next token that is not inside this one's brackets. */
static inline const struct token *token_after(const struct token *token) {
    return token + token->span + 1;
}

#endif
