/* The copy, in any image, of the function that starts at a line. What has no code of its own is
 * known only by that line, and joins the copy under its names. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_NAMESAKES_H
#define TRACEMILL_AGGREGATE_COVERAGE_NAMESAKES_H

#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"

/* Zero all but `profile` to start. */
struct namesakes {
    const struct profile *profile;
    struct table places;
    bool is_filled;
};

struct namesake {
    const char *origin, *name;
};

/* NULL if no image has code of such a function. */
const struct namesake *namesakes_find(struct namesakes *namesakes, const char *file, uint64_t line);
void namesakes_free(struct namesakes *namesakes);

#endif
