/* Files that a Windows tool saved as UTF-16. */
#ifndef TRACEMILL_BASE_UTF16_H
#define TRACEMILL_BASE_UTF16_H

#include "pipeline/base/text.h"

/* Converts text that starts with a UTF-16 byte-order mark, up to its first fault. */
void utf16_to_utf8(struct text *text);

#endif
