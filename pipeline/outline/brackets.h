/* Which brackets belong together. */
#ifndef TRACEMILL_OUTLINE_BRACKETS_H
#define TRACEMILL_OUTLINE_BRACKETS_H

#include "pipeline/outline/tokens.h"

/* Gives each opening bracket its span. Those that are left nest properly. */
void brackets_pair(struct tokens *tokens);
/* What follows the template arguments that `open` starts, or NULL if it seems to compare. */
const struct token *brackets_after_angles(const struct token *open, const struct token *end);
/* The same in a declaration, where a `<` seldom compares. */
const struct token *brackets_after_declared_angles(const struct token *open,
                                                   const struct token *end);
/* The first of that kind outside brackets, or `end`. */
const struct token *brackets_find(const struct token *first, const struct token *end, uint8_t kind);
const struct token *brackets_after_attributes(const struct token *token);

#endif
