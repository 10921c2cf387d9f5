/* Reads a unified diff, as `git diff` and `diff -u` write it, for the lines that it adds. */
#ifndef TRACEMILL_REPORT_COMPARE_PATCH_UNIFIED_DIFF_H
#define TRACEMILL_REPORT_COMPARE_PATCH_UNIFIED_DIFF_H

#include "pipeline/base/error.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

struct added_line {
    uint64_t number; /* in the new file */
    struct bytes text;
};

struct changed_file {
    const char *path; /* the new one, without git's b/; interned */
    VEC(struct added_line) lines;
};

struct unified_diff {
    VEC(struct text) contents;
    VEC(struct changed_file) files; /* those that gain lines, in the diff's order */
};

/* Adds to `diff`. An empty file changes nothing. Free the zeroed `diff` even after a failure. */
bool unified_diff_read(struct unified_diff *diff, const char *path, struct error *error);
void unified_diff_free(struct unified_diff *diff);

#endif
