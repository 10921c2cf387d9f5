/* The named metrics on which comparison, history and gates all work. */
#ifndef TRACEMILL_ANALYSIS_METRICS_H
#define TRACEMILL_ANALYSIS_METRICS_H

#include <stdbool.h>

enum metric_id {
    METRIC_LINES,
    METRIC_FUNCTIONS,
    METRIC_BRANCHES,
    METRIC_CODE,
    METRIC_INSTRUCTIONS,
    METRIC_CALLS,
    METRIC_L1D,
    METRIC_LLC,
    METRIC_TLB,
    METRIC_BRANCH_MISS,
    METRIC_REMOTE,
    METRIC_LATENCY,
    METRIC_SHARE,
    METRIC_COUNT
};

enum metric_kind {
    KIND_COVERAGE, /* exact, and a lower bound where trace has gaps */
    KIND_TALLY,    /* the same, but a count */
    KIND_RATE,     /* a proportion of samples */
    KIND_MEAN,     /* of samples */
};

/* What a metric is worked out from. Any other source is a sampled event's name. */
#define TRACE_SOURCE "trace"
#define SPE_SOURCE "spe"

struct metric {
    const char *name; /* stored in histories, so it never changes */
    const char *title;
    enum metric_kind kind;
    const char *source; /* NULL where each sampled event has its own */
    const char *unit;   /* what `whole` counts, in the singular */
    /* A change is too small to matter unless it reaches both. */
    double least_change, least_relative_change;
};

extern const struct metric metrics[METRIC_COUNT];

/* Its value is part / whole; a tally's `whole` is 1. Amounts pool by addition. */
struct amount {
    double part, whole;
    double squares; /* the sum of the squares of a mean's samples */
};

static inline double amount_value(struct amount amount) {
    return amount.whole > 0 ? amount.part / amount.whole : 0;
}

static inline struct amount amount_sum(struct amount left, struct amount right) {
    return (struct amount){left.part + right.part, left.whole + right.whole,
                           left.squares + right.squares};
}

static inline bool metric_is_sampled(const struct metric *metric) {
    return metric->kind == KIND_RATE || metric->kind == KIND_MEAN;
}

/* Users read and write these in percent. */
static inline bool metric_is_proportion(const struct metric *metric) {
    return metric->kind == KIND_COVERAGE || metric->kind == KIND_RATE;
}

/* NULL if there is none of that name. */
const struct metric *metric_find(const char *name);
bool metric_change_is_large(const struct metric *metric, double before, double after);
bool metric_change_is_worse(const struct metric *metric, double before, double after);

/* These return interned text: "L1D miss rate"; "12.5%"; "125 of 1,000"; "+2.5 points". */
const char *metric_title(const struct metric *metric, const char *source);
const char *metric_value_text(const struct metric *metric, double value);
const char *metric_basis_text(const struct metric *metric, struct amount amount);
const char *metric_change_text(const struct metric *metric, double before, double after);

#endif
