/* The pages of images, files and functions. */
#ifndef TRACEMILL_REPORT_HTML_PAGES_H
#define TRACEMILL_REPORT_HTML_PAGES_H

#include "stages/report/html/report.h"

/* What the pages know of each other. */
struct pages {
    struct report *report;
    struct table to_code;     /* by file and line: 1 + an index of `code` */
    struct table to_function; /* by file and origin */
    struct table codeless;    /* the same: what became of a function with no copy of its own */
    VEC(struct listed_code) code;
    struct ranking *functions_of_image; /* in the order of the catalog's images */
};

struct listed_code {
    const struct function_subject *function;
    uint64_t address;
    double peak; /* as in heat.h */
};

/* Announces each page that a subject may get, and writes the assets. Free `pages` even if this
 * fails. */
bool pages_start(struct pages *pages, struct report *report);
/* Renders the subject's page into the report's drafts. */
bool pages_draft(struct pages *pages, struct subject *subject);
void pages_free(struct pages *pages);

#endif
