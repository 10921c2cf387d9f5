/* The figures that reports show, compare, keep in histories and gate on: a row for each. */
#ifndef TRACEMILL_ANALYSIS_METRICS_H
#define TRACEMILL_ANALYSIS_METRICS_H

#include "pipeline/stream/record.h"

/* The rows that code names. Others follow them in the table. */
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
    METRIC_MACHINE_BRANCHES,
    METRIC_TIME,
    METRIC_CYCLES,
    METRIC_EVENTS,
};

/* How two values compare. */
enum metric_kind {
    KIND_COVERAGE, /* exact, and a lower bound where trace has gaps */
    KIND_TALLY,    /* the same, but a count */
    KIND_RATE,     /* a proportion of samples */
    KIND_MEAN,     /* of samples */
    KIND_COST,     /* a sum that varies from run to run, and is mostly estimated from samples */
};

/* What a metric is worked out from. Any other source is a sampled event's name. */
#define TRACE_SOURCE "trace"
#define SPE_SOURCE "spe"

/* How the amounts of two pieces of code merge. */
enum metric_merge {
    MERGE_BOTH,  /* each piece has its own whole */
    MERGE_PARTS, /* the whole is 1 for a tally or a cost, and otherwise the run's */
};

struct metric {
    const char *name; /* stored in histories, so it never changes */
    const char *title;
    const char *unit;   /* what `whole` counts, in the singular */
    const char *source; /* NULL where each sampled event has its own */
    /* COVERAGE records are sums already. Any other type must be facts for group_by(). */
    struct {
        enum record_type type;
        size_t part, whole; /* offsets; `whole` only for MERGE_BOTH */
        size_t unsure;      /* 0 if nothing can be unsure */
    } fields;
    enum metric_merge merge;
    enum metric_kind kind;
    /* A change is too small to matter unless it reaches both. */
    double least_change, least_relative_change;
    bool has_own_layout; /* a topic shows it; otherwise it gets plain columns, margins and tiles */
};

/* Ends in a row with no name. */
extern const struct metric metrics[];

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `item` is a declared name */
#define metrics_each(item) for (const struct metric *item = metrics; item->name; item++)

/* Its value is part / whole; the whole of a tally or a cost is 1. Amounts pool by addition. */
struct amount {
    double part, whole;
    double squares; /* of the samples of a mean; of a cost, its variance from sampling */
    double unsure;  /* what `whole` leaves out; histories do not keep it */
};

/* For qsort(). */
int compare_doubles(const void *left, const void *right);

static inline double amount_value(struct amount amount) {
    return amount.whole > 0 ? amount.part / amount.whole : 0;
}

static inline struct amount amount_sum(struct amount left, struct amount right) {
    return (struct amount){left.part + right.part, left.whole + right.whole,
                           left.squares + right.squares, left.unsure + right.unsure};
}

static inline bool metric_is_sampled(const struct metric *metric) {
    return metric->kind == KIND_RATE || metric->kind == KIND_MEAN;
}

static inline bool metric_is_sum(const struct metric *metric) {
    return metric->kind == KIND_TALLY || metric->kind == KIND_COST;
}

/* Whether it grows when the machine runs more slowly. */
bool metric_follows_pace(const struct metric *metric, const char *source);

/* Users read and write these in percent. */
static inline bool metric_is_proportion(const struct metric *metric) {
    return metric->kind == KIND_COVERAGE || metric->kind == KIND_RATE;
}

/* Then code that has no facts has an amount too: 0. */
static inline bool metric_is_sparse(const struct metric *metric) {
    return metric->merge == MERGE_PARTS && metric->fields.type != RECORD_COVERAGE;
}

/* These take a record of the metric's type. */
uint64_t metric_part(const struct metric *metric, const void *sum);
/* `run_whole` counts only for a rate with MERGE_PARTS. */
struct amount metric_amount(const struct metric *metric, const void *sum, uint64_t run_whole);
struct amount metric_merge(const struct metric *metric, struct amount left, struct amount right);

/* How many of a gate's units make a value of 1: percent, milliseconds, or the value's own. */
double metric_gate_scale(const struct metric *metric);

/* NULL if there is none of that name. */
const struct metric *metric_find(const char *name);
/* In points for a proportion, and otherwise a part of `before`. A rise from 0 is above all others.
 */
double metric_change(const struct metric *metric, double before, double after);
bool metric_change_is_large(const struct metric *metric, double before, double after);
bool metric_change_is_worse(const struct metric *metric, double before, double after);

/* These return interned text: "L1D miss rate"; "12.5%"; "125 of 1,000"; "+2.5 points". */
const char *metric_title(const struct metric *metric, const char *source);
const char *metric_value_text(const struct metric *metric, double value);
const char *metric_basis_text(const struct metric *metric, struct amount amount);
const char *metric_change_text(const struct metric *metric, double before, double after);

#endif
