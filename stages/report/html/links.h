/* Puts the links right once the pages are chosen. A link to a page that was split leads to the part
 * with its anchor. One to a function without a page leads to its source text. Any other that would
 * break is removed. */
#ifndef TRACEMILL_REPORT_HTML_LINKS_H
#define TRACEMILL_REPORT_HTML_LINKS_H

#include "stages/report/html/report.h"

/* Writes the drafts that are kept, in the order in which they were rendered. */
bool links_write_pages(struct report *report);
/* Where a link from the top of the folder leads: `link` itself if it is right. Each may be NULL. */
const char *links_follow(struct report *report, const char *link);
/* Links are the strings whose keys end in "page" or "link". */
void links_mend_summary(struct report *report);

/* What follows the link's '#'; empty if it has none. */
struct bytes link_anchor(struct bytes link);

#endif
