/* The tables of images, files and functions. Topics fill in their figures. */
#ifndef TRACEMILL_REPORT_HTML_TABLES_H
#define TRACEMILL_REPORT_HTML_TABLES_H

#include "stages/report/html/report.h"

/* Gives each listed subject its row, in the arrays "images", "files" and "functions" of `parent`.
 */
void tables_describe(struct report *report, cJSON *parent);

#endif
