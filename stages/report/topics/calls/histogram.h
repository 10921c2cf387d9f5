/* The figures of one function's durations, or of one kind of exception's. */
#ifndef TRACEMILL_REPORT_TOPICS_CALLS_HISTOGRAM_H
#define TRACEMILL_REPORT_TOPICS_CALLS_HISTOGRAM_H

#include "pipeline/stream/profile.h"
#include "stages/report/render/view.h"

struct histogram {
    struct duration_slice buckets; /* never empty */
    uint64_t count, total, median, percentile_99, worst;
};

struct histogram histogram_of(struct duration_slice buckets);
/* Adds unit, calls, total, least, median, p99, worst and histogram. */
void histogram_describe(const struct histogram *histogram, cJSON *item);
/* Adds `bars`, to draw. */
void histogram_draw(const struct histogram *histogram, cJSON *view);

#endif
