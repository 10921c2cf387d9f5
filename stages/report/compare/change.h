/* One figure of one target, in the baseline and now. */
#ifndef TRACEMILL_REPORT_COMPARE_CHANGE_H
#define TRACEMILL_REPORT_COMPARE_CHANGE_H

#include "stages/report/compare/significance.h"
#include "stages/report/model/figures.h"

enum judgement {
    JUDGED_SAME,
    JUDGED_SMALL,
    JUDGED_NOISE,
    JUDGED_REAL,
    JUDGED_UNSURE, /* the lower of two counts comes from trace with gaps */
    JUDGED_LOST_SAMPLES,
    JUDGED_MISSING_RUNS,
    JUDGED_UNKNOWN_NOISE,
    JUDGED_UNDECIDED, /* coverage fell only as code became unsure */
    NOT_JUDGED,       /* the runs were recorded or counted differently */
};

enum noise { WITHIN_NOISE, NOISE_NOT_KNOWN, BEYOND_NOISE };

struct change {
    const struct target *target; /* the baseline's, if this run has none */
    const struct metric *metric;
    const char *source;
    struct amount before, after;
    struct scatter old_scatter, scatter;
    bool is_new, is_gone; /* only one run has the target */
    bool has_history;     /* enough to tell its spread, even if that is none */
    bool fails_gate;
    size_t explanation;   /* its place among them, from 1; or 0 */
    struct spread spread; /* of the difference */
    double chance;
    double pace; /* if it is judged beside the other functions: their time now, over that before */
    enum noise noise;
    enum judgement judgement;
};

struct change_list {
    struct change *items;
    size_t count, capacity;
};

/* This run's value as it is judged. */
static inline double change_judged_value(const struct change *change) {
    return amount_value(change->after) / (change->pace > 0 ? change->pace : 1);
}

#endif
