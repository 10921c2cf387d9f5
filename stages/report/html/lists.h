/* Long tables. A page shows the first rows and says so, and a page of its own has them all. */
#ifndef TRACEMILL_REPORT_HTML_LISTS_H
#define TRACEMILL_REPORT_HTML_LISTS_H

#include "stages/report/html/report.h"

/* Gives the view an object `list.key` with "rows", "shown", "total" and "left_out", and returns it.
 * If that leaves rows out, it also has "list_page", where the list's template finds the same object
 * with all of them. `rows` is an array, and `list.total` may be 0 if that has every row. */
cJSON *lists_add(struct report *report, const cJSON *rows, struct list list);
/* How many bytes of rows one list's page may take. The rest are only counted. */
uint64_t lists_room(const struct report *report);
/* Renders the list's page into the report's drafts. */
bool lists_draft(struct report *report, const struct list *list);

#endif
