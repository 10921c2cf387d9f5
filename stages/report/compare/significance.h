/* Whether a difference is more than chance. docs/nightly.md gives the method. */
#ifndef TRACEMILL_REPORT_COMPARE_SIGNIFICANCE_H
#define TRACEMILL_REPORT_COMPARE_SIGNIFICANCE_H

#include "pipeline/analysis/metrics.h"

#include <stddef.h>

/* The most that a run in which nothing changed may risk a false alarm, over all its tests. */
#define FALSE_ALARM_RATE 0.005

enum { LEAST_NIGHTS = 5, LEAST_SAMPLES_OF_MEAN = 30 };

/* How much a value varies from run to run, beyond its sampling error. */
struct spread {
    double variance; /* of one run; 0 where history shows none */
    double freedom;  /* the degrees of freedom of that estimate */
};

struct night_pair {
    struct amount earlier, later;
};

/* From pairs of consecutive nights. A few steps among them do not count as spread. */
struct spread significance_spread(const struct metric *metric, const struct night_pair *nights,
                                  size_t pairs);

/* The two-sided p-value of Student's t. */
double significance_student_chance(double score, double freedom);
/* The two-sided p-value of the difference. `spread.variance` is here that of the difference. */
double significance_chance(const struct metric *metric, struct amount before, struct amount after,
                           struct spread spread);
/* The test's claim on the risk of a false alarm, from 0 to 1. One with few samples could find
 * little, so it gets little. It depends on nothing that tells the two runs apart. */
double significance_weight(const struct metric *metric, struct amount before, struct amount after);

/* The one-sided p-value of a sampled amount, if its true value were `limit`. */
double significance_chance_beyond(const struct metric *metric, struct amount amount, double limit);

/* The standard deviation of the value, from sampling alone. */
double significance_sampling_error(const struct metric *metric, struct amount amount);

struct level_change {
    size_t night; /* the first at the new level */
    double before, after;
};

/* Fills `changes`, which has room for `count`, in order; returns how many. `series` says how many
 * series are searched in all. */
size_t significance_level_changes(const struct metric *metric, const struct amount *nights,
                                  size_t count, size_t series, struct level_change *changes);

#endif
