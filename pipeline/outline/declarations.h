/* Which simple statements give no code. */
#ifndef TRACEMILL_OUTLINE_DECLARATIONS_H
#define TRACEMILL_OUTLINE_DECLARATIONS_H

#include "pipeline/outline/tokens.h"

enum statement_code {
    CODE_NONE,
    CODE_WRITTEN,
    CODE_IMPLIED, /* it declares an object whose type may have a constructor */
};

/* `end` is the statement's semicolon. */
enum statement_code declaration_code(const struct tokens *tokens, const struct token *first,
                                     const struct token *end);

#endif
