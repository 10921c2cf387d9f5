/* What a text's own #define and #undef say of its names. Nothing is expanded. */
#ifndef TRACEMILL_OUTLINE_MACROS_H
#define TRACEMILL_OUTLINE_MACROS_H

#include "pipeline/outline/tokens.h"

/* How far something rests on what the text does not show. */
enum doubt {
    DOUBT_NONE,
    DOUBT_OPTION,   /* it holds unless the build defines an ordinary name */
    DOUBT_PLATFORM, /* it holds unless a reserved name is defined, as many are */
    DOUBT_CONTRARY, /* it holds only if some such name is defined */
};

struct macro {
    const struct token *parameters; /* its parenthesis, or NULL */
    const struct token *body;       /* up to a T_END; NULL after #undef */
    enum doubt doubt;
    enum macro_kind kind; /* MACRO_NONE until it is first used */
};

struct macros {
    struct tokens *tokens;
    VEC(struct macro) all;
};

/* `name` is followed by the rest of its directive, and is borrowed. */
void macros_define(struct macros *macros, const struct token *name, enum doubt doubt);
void macros_undefine(struct macros *macros, const struct token *name, enum doubt doubt);
/* NULL if the text has said nothing of it so far. */
struct macro *macros_find(const struct macros *macros, const struct token *name);
enum macro_kind macros_kind_of(struct macros *macros, const struct token *name);

#endif
