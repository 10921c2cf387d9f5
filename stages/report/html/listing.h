/* A function's instructions, each beside the source line that it came from. */
#ifndef TRACEMILL_REPORT_HTML_LISTING_H
#define TRACEMILL_REPORT_HTML_LISTING_H

#include "stages/report/html/report.h"

/* Adds the function's "instructions" to its page. */
void listing_describe(struct report *report, struct function_subject *function, cJSON *page);

#endif
