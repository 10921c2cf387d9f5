/* Counts some of a profile's runs. Repeats count as their mean, and tell its noise. */
#ifndef TRACEMILL_REPORT_MODEL_POOLING_H
#define TRACEMILL_REPORT_MODEL_POOLING_H

#include "pipeline/analysis/runs.h"
#include "stages/report/model/counting.h"

/* Whether the profile's own sums are not its figures, because it has repeats. */
bool pooling_is_needed(const struct profile *profile, const struct runs *runs);
/* Adds the runs, but for those whose names are keys of `left_out`, which may be NULL. Returns the
 * mean weight that their samples of SPE got. */
double pooling_add(const struct naming *naming, const struct runs *runs,
                   const struct table *left_out, enum counting_depth depth);

/* Whether a function took enough time to tell how fast the machine ran. */
static inline bool pooling_tells_pace(const struct target *target, double value, double total) {
    return target->level == LEVEL_FUNCTION && target->subject && value > 0.02 * total;
}

#endif
