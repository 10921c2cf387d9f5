/* The columns of a plot over time. */
#ifndef TRACEMILL_REPORT_TOPICS_TIME_AXIS_H
#define TRACEMILL_REPORT_TOPICS_TIME_AXIS_H

#include "stages/report/html/report.h"

enum { MOST_COLUMNS = 160, LONGEST_LABEL = 36 };

struct time_axis {
    const char *recording;
    uint64_t start, width, columns; /* the first two in nanoseconds */
};

/* For moments of 2^shift nanoseconds, which start from `first` to `last`. */
struct time_axis time_axis_over(const char *recording, uint64_t first, uint64_t last,
                                uint64_t shift);
size_t time_axis_column(const struct time_axis *axis, uint64_t time);
/* Fills in `plot` for misses/time_axis.gp. Adds what its caption says to the view under `key`, and
 * returns that. */
cJSON *time_axis_describe(struct report *report, const struct time_axis *axis, cJSON *plot,
                          const char *key);

#endif
