/* Whether a text is C or C++. A header's name does not say. */
#ifndef TRACEMILL_OUTLINE_LANGUAGE_H
#define TRACEMILL_OUTLINE_LANGUAGE_H

#include "pipeline/outline/tokens.h"

/* Sets `is_cxx`. A few tokens that may be absent do not count. */
void language_guess(struct tokens *tokens);
/* In C, makes plain names of the words of C++ that would change the graph. */
void language_demote_words(struct tokens *tokens);

#endif
