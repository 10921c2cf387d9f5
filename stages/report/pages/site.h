/* A place in the code, as the tables of exceptions, disagreements and patches name it. */
#ifndef TRACEMILL_REPORT_PAGES_SITE_H
#define TRACEMILL_REPORT_PAGES_SITE_H

#include "stages/report/report.h"

/* "main+0x10". It lasts as long as a node made now. */
const char *site_name(const struct image_subject *image, uint64_t address);

/* Adds image, address, place ("main+0x10") and, where they are known, function, file, line, link
 * and line_link. `identity` is interned. */
void site_describe(struct report *report, const char *identity, uint64_t address, cJSON *row);

/* Adds "total" and "left_out" to `view`, and as "rows" as many of `table`'s as a page should show.
 */
void site_show_table(const cJSON *table, cJSON *view);

#endif
