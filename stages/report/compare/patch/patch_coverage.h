/* Coverage of just the lines that the patch of --diff adds or changes. */
#ifndef TRACEMILL_REPORT_COMPARE_PATCH_PATCH_COVERAGE_H
#define TRACEMILL_REPORT_COMPARE_PATCH_PATCH_COVERAGE_H

#include "stages/report/html/report.h"

/* Adds "diff_coverage" to the summary. False if the file is no diff. */
bool diff_coverage_describe(struct report *report);
/* Marks the patch's lines on a file's page. */
void diff_coverage_mark_line(struct report *report, const struct file_subject *file, uint64_t line,
                             cJSON *row);

#endif
