/* Finds where functions are defined. */
#ifndef TRACEMILL_OUTLINE_DEFINITIONS_H
#define TRACEMILL_OUTLINE_DEFINITIONS_H

#include "pipeline/outline/tokens.h"

struct definition {
    const char *name; /* interned */
    const struct token *head, *name_token;
    const struct token *initializers; /* a constructor's colon, or NULL */
    const struct token *body;         /* its opening brace */
    bool has_handlers;                /* the body is that of a `try` */
    bool is_on_demand;
};

struct definitions {
    const struct tokens *tokens;
    VEC(struct definition) all;
    size_t unclosed; /* heads whose brace has no partner */
};

/* Adds those among these declarations, but none that is inside another. */
void definitions_find(struct definitions *definitions, const struct token *first,
                      const struct token *end);
void definitions_find_lambdas(struct definitions *definitions, const struct token *first,
                              const struct token *end);
/* If a lambda starts at this `[`, adds it and returns what follows it. Else returns NULL. */
const struct token *definitions_take_lambda(struct definitions *definitions,
                                            const struct token *open, const struct token *end);

#endif
