/* Spends the folder's size and number of files on the pages that matter most. */
#ifndef TRACEMILL_REPORT_HTML_BUDGET_H
#define TRACEMILL_REPORT_HTML_BUDGET_H

#include "stages/report/html/report.h"

/* Drafts pages for images, files and functions, and adds "pages" to the summary. What the folder
 * and the drafts hold by now is spent, and room is left for the index and the summaries. */
bool budget_spend(struct report *report);

#endif
