/* What a C text declares outside its functions, as far as its tokens tell. */
#ifndef TRACEMILL_REPORT_SELECT_FILE_SCOPE_H
#define TRACEMILL_REPORT_SELECT_FILE_SCOPE_H

#include "pipeline/outline/tokens.h"

struct token_range {
    const struct token *first, *end;
};

/* Whether another unit may see something of the text without calling one of its functions: data
 * that is not static, or whatever cannot be told from such. So may the changed head of a function
 * that is not static, or has attributes. */
bool file_scope_is_shared(const struct tokens *tokens, struct token_range changed);

/* Whether these are only static functions whose names `old` does not have. */
bool file_scope_adds_helpers(const struct tokens *tokens, struct token_range added,
                             const struct tokens *old);

#endif
