/* The parts of the topic `comparison`. Each needs a baseline that was read. */
#ifndef TRACEMILL_REPORT_TOPICS_COMPARISON_PARTS_H
#define TRACEMILL_REPORT_TOPICS_COMPARISON_PARTS_H

#include "stages/report/html/site.h"
#include "stages/report/nightly/nightly.h"

/* Adds the functions and lines that were lost and gained. Notes in `line_marks`, by file and line,
 * the word for each one's margin. */
void baseline_describe_coverage(struct report *report, cJSON *comparison, cJSON *view,
                                struct table *line_marks);
/* NULL if the baseline has no graph of that event. */
cJSON *baseline_describe_flame(const struct profile *before, const struct profile *after,
                               const struct measure_record *measure, cJSON *parent,
                               const char *key);

#endif
