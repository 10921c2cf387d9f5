/* The coverage of the patch, as the summary and the pages show it. */
#ifndef TRACEMILL_REPORT_TOPICS_UNTESTED_PATCH_H
#define TRACEMILL_REPORT_TOPICS_UNTESTED_PATCH_H

#include "stages/report/html/report.h"

/* Adds "diff_coverage" to the summary. */
void patch_describe(struct report *report);
void patch_mark_line(struct report *report, const struct file_subject *file, uint64_t line,
                     cJSON *row);

#endif
