/* The parts of the topic "untested". */
#ifndef TRACEMILL_REPORT_TOPICS_UNTESTED_PARTS_H
#define TRACEMILL_REPORT_TOPICS_UNTESTED_PARTS_H

#include "stages/report/html/report.h"

enum { UNTESTED_LISTED = 100 };

/* Each adds to the summary's "untested". */
void pieces_describe(struct report *report, cJSON *untested);
void one_way_describe(struct report *report, cJSON *untested);
/* Adds a list and its finding. */
void idle_describe(struct report *report);

#endif
