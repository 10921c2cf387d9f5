/* The distinct words of a text, and what the language or custom says of each. */
#ifndef TRACEMILL_OUTLINE_WORDS_H
#define TRACEMILL_OUTLINE_WORDS_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/memory.h"

enum token_kind {
    T_END,
    T_DIRECTIVE = 128, /* the # that starts one */
    T_STRAY,           /* a bracket with no partner */
    T_NUMBER,
    T_STRING, /* or a character */
    T_AND,
    T_OR,
    T_SCOPE,
    T_ARROW,
    T_ELLIPSIS,
    T_INCREMENT, /* or -- */
    T_UPDATE,    /* += and the like */
    T_EQUAL,
    T_UNEQUAL,
    T_AT_MOST,
    T_AT_LEAST,
    T_SHIFT_LEFT, /* >> is two tokens, since it may close two templates */

    T_NAME,
    T_TYPE,
    T_QUALIFIER,
    T_STATIC,
    T_INLINE,
    T_CONSTEXPR,
    T_NO_CODE,   /* starts a declaration that never has any */
    T_ATTRIBUTE, /* with its parentheses, says nothing of what runs */
    T_SIZEOF,    /* its operand does not run */
    T_TYPEOF,
    T_CAST,
    T_TRUE,
    T_FALSE, /* or a null pointer */
    T_CLASS,
    T_ENUM,
    T_ACCESS,
    T_NAMESPACE,
    T_TEMPLATE,
    T_REQUIRES,
    T_OPERATOR,
    T_NEW, /* or another word that calls */
    T_THROW,
    T_ASM,
    T_TRY,
    T_CATCH,
    /* These are never inside an expression. */
    T_IF,
    T_ELSE,
    T_FOR,
    T_WHILE,
    T_DO,
    T_SWITCH,
    T_CASE,
    T_DEFAULT,
    T_BREAK,
    T_CONTINUE,
    T_GOTO,
    T_RETURN,
};

enum word_trait {
    WORD_LOOKS_LIKE_MACRO = 1 << 0,
    WORD_NEVER_RETURNS = 1 << 1,
    WORD_IS_HINT = 1 << 2, /* likely() and the like: its value is its first argument's */
    WORD_SAYS_INLINE = 1 << 3,
    WORD_IS_SCALAR = 1 << 4,   /* a standard name of a type with no constructor */
    WORD_IS_IN_MACRO = 1 << 5, /* some #define of the text names it */
    WORD_IS_FREE = 1 << 6,     /* alone, it is a statement with no code */
    WORD_IS_DEFINED = 1 << 7,  /* the text has a function of that name */
};

struct word {
    struct bytes text;
    const char *interned; /* NULL until it is asked for */
    uint32_t hash;
    uint32_t definition; /* 1 + its index among the macros, or 0 */
    uint32_t label;      /* the last node that it labelled */
    uint8_t kind;        /* enum token_kind */
    uint8_t traits;
};

struct lexicon {
    VEC(struct word) all;
    uint32_t *slots; /* 1 + an index, or 0 */
    size_t slot_count;
};

void words_init(struct lexicon *words);
/* Returns the word's index, and adds it if it is new. Borrows the text. */
uint32_t words_find(struct lexicon *words, struct bytes text);
void words_free(struct lexicon *words);

const char *word_name(struct word *word);
/* Whether it is kept for the compiler and its library: __x or _X. */
bool word_is_reserved(const struct word *word);

static inline bool word_is(const struct word *word, const char *text) {
    return word->text.size == strlen(text) && !memcmp(word->text.data, text, word->text.size);
}

#endif
