/* A function's instructions, each beside the source line that it came from. */
#ifndef TRACEMILL_REPORT_HTML_LISTING_H
#define TRACEMILL_REPORT_HTML_LISTING_H

#include "stages/report/html/report.h"

/* Adds the function's "instructions" to its page. Notes in `code_links`, by file and line, where
 * each source line's code is shown. */
void listing_describe(struct report *report, struct function_subject *function, cJSON *page,
                      struct table *code_links);

#endif
