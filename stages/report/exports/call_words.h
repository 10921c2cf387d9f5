/* What the listings and the pages call a traced frame, a duration and a moment. The strings are
 * interned. */
#ifndef TRACEMILL_REPORT_EXPORTS_CALL_WORDS_H
#define TRACEMILL_REPORT_EXPORTS_CALL_WORDS_H

#include "pipeline/base/text.h"
#include "pipeline/stream/profile.h"

/* The arguments are the fields of a `frame`. */
const char *call_words_frame(const struct profile *profile, uint64_t kind, const char *name,
                             uint64_t address);
/* In the singular. `unit` is an enum duration_unit, or forged. */
const char *call_words_unit(uint64_t unit);

/* Appends seconds on perf's clock, or else "tick 1234", or else nothing. */
void call_words_add_moment(struct text *out, uint64_t time, uint64_t ticks);

#endif
