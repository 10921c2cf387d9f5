/* The uses of ?: that gcc turns into one operation even without optimizing. */
#ifndef TRACEMILL_OUTLINE_FOLDING_H
#define TRACEMILL_OUTLINE_FOLDING_H

#include "pipeline/outline/tokens.h"

bool folding_removes_test(const struct token *first, const struct token *question,
                          const struct token *colon, const struct token *end);

#endif
