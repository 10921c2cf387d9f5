/* The columns of tables as data. A template loops over one list for the headings and for each row's
 * cells, so the two cannot drift apart. */
#ifndef TRACEMILL_REPORT_HTML_COLUMNS_H
#define TRACEMILL_REPORT_HTML_COLUMNS_H

#include "stages/report/html/report.h"

struct column {
    const char *title;
    const char *key;  /* where its value lies in a row, with dots between the steps */
    const char *hint; /* may be NULL */
};

/* Appends to the view's list "columns.LIST", and returns the new item. */
cJSON *columns_add(struct report *report, const char *list, struct column column);

#endif
