/* The pages of images, files and functions. Topics fill in their figures. */
#ifndef TRACEMILL_REPORT_HTML_PAGES_H
#define TRACEMILL_REPORT_HTML_PAGES_H

#include "stages/report/html/report.h"

bool pages_write(struct report *report);

#endif
