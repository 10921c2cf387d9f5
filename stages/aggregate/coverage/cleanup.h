/* Finds the code that only tidies up while an exception passes. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_CLEANUP_H
#define TRACEMILL_AGGREGATE_COVERAGE_CLEANUP_H

#include "stages/aggregate/coverage/image_tally.h"

/* What the runtime's functions, and the pieces that call them, mean to their callers. */
struct cleanup {
    struct table exits; /* by address; empty if the image never unwinds */
};

struct cleanup cleanup_start(const struct image_tally *tally);
/* Whether each word of the routine is clean-up; NULL if none can be. The caller frees it. */
bool *cleanup_words(const struct cleanup *cleanup, const struct image_tally *tally,
                    const struct routine *routine);
void cleanup_free(struct cleanup *cleanup);

#endif
