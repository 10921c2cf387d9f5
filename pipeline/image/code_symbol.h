/* What a symbol says about the bounds of a function. */
#ifndef TRACEMILL_IMAGE_CODE_SYMBOL_H
#define TRACEMILL_IMAGE_CODE_SYMBOL_H

#include "pipeline/image/image.h"

/* False unless the symbol is a function, or a label that may start one. The span is empty if the
 * symbol has no size. Whether there is code at that address is for the caller to check. */
bool code_symbol_span(const struct image *image, const struct symbol *symbol,
                      struct address_span *span);
bool code_symbol_is_thumb(const struct image *image, const struct symbol *symbol);

#endif
