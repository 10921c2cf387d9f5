/* Strings stored once for the life of the process, so that equal ones have one address.
 * Safe to call from any thread. */
#ifndef TRACEMILL_BASE_INTERN_H
#define TRACEMILL_BASE_INTERN_H

#include "pipeline/base/bytes.h"

/* NULL counts as the empty string. */
const char *intern(const char *string) __attribute__((returns_nonnull));
/* Stops at the first NUL, if there is one. */
const char *intern_bytes(struct bytes bytes) __attribute__((returns_nonnull));
const char *intern_format(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull));
/* Two lower-case digits for each byte. */
const char *intern_hex(struct bytes bytes);

#endif
