/* The topics of a report. */
#ifndef TRACEMILL_REPORT_TOPICS_TOPICS_H
#define TRACEMILL_REPORT_TOPICS_TOPICS_H

#include "stages/report/html/report.h"

/* Ends in NULL. */
extern const struct topic *const topics[];

#endif
