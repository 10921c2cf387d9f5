/* Figures for the sentences of findings. The strings are interned. */
#ifndef TRACEMILL_BASE_WORDING_H
#define TRACEMILL_BASE_WORDING_H

#include <stdint.h>

/* "1,234 calls", from the singular. */
const char *wording_count(uint64_t count, const char *unit);
/* "12.3%"; never rounded to none or to all. */
const char *wording_percent(double fraction);

#endif
