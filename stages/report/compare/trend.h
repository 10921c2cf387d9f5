/* One reading of this run, followed through the history. */
#ifndef TRACEMILL_REPORT_COMPARE_TREND_H
#define TRACEMILL_REPORT_COMPARE_TREND_H

#include "stages/report/compare/history.h"
#include "stages/report/compare/significance.h"

struct trend_point {
    size_t night; /* its place in the history */
    struct amount amount;
    bool is_comparable;
};

struct trend {
    const struct target *target;
    const struct reading *reading;
    VEC(struct trend_point) points;
    VEC(struct level_change) steps; /* `night` is a place in the history here too */
    double effect;                  /* of the last step on the whole run; without one, the value */
};

struct trend trend_of(const struct history *history, const struct figures *figures,
                      const struct target *target, const struct reading *reading);
/* `series` says how many trends are searched in all. */
void trend_find_steps(const struct figures *figures, struct trend *trend, size_t series);

void trend_free(struct trend *trend);

#endif
