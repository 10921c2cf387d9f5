/* The source lines that ran in only one of two runs. */
#ifndef TRACEMILL_REPORT_COMPARE_LINE_CHANGES_H
#define TRACEMILL_REPORT_COMPARE_LINE_CHANGES_H

#include "stages/report/model/catalog.h"

/* A line that has code in both runs, and ran in only one. */
struct line_change {
    const char *file;
    uint64_t line, old_line, count_before, count;
};

struct line_changes {
    struct line_change *items;
    size_t count, capacity;
    bool has_lines_without_text; /* some were matched by their place in a function */
};

void line_changes_add(struct line_changes *changes, struct catalog *old_catalog,
                      const char *old_path, struct catalog *catalog, const char *path);

#endif
