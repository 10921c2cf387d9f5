/* The tables and pages of images, files and functions. Topics fill in their figures. */
#ifndef TRACEMILL_REPORT_HTML_PAGES_H
#define TRACEMILL_REPORT_HTML_PAGES_H

#include "stages/report/html/report.h"

/* Gives each listed subject its row, in the arrays "images", "files" and "functions" of `parent`.
 */
void tables_describe(struct report *report, cJSON *parent);

bool pages_write(struct report *report);

/* Adds the function's "instructions" to its page. Notes in `code_links`, by file and line, where
 * each source line's code is shown. */
void listing_describe(struct report *report, struct function_subject *function, cJSON *page,
                      struct table *code_links);

/* The link to a source line, or NULL if its file has no page. */
const char *pages_link_to_line(struct report *report, const char *file, uint64_t line);
/* The function's own page, or else the best that shows something of it. Never NULL. */
const char *pages_link_to_function(struct report *report, const struct function_subject *function);

#endif
