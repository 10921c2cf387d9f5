/* Reads a unified diff, as `git diff` and `diff -u` write it. */
#ifndef TRACEMILL_REPORT_COMPARE_PATCH_UNIFIED_DIFF_H
#define TRACEMILL_REPORT_COMPARE_PATCH_UNIFIED_DIFF_H

#include "pipeline/base/error.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

struct diff_line {
    uint64_t number; /* in its side's file */
    struct bytes text;
};

struct diff_lines {
    struct diff_line *items;
    size_t count, capacity;
};

/* The old file's lines from `line` on are replaced by the next of the added ones. */
struct diff_edit {
    uint64_t line, removed, added;
};

struct changed_file {
    const char *path;            /* the new one, if there is one, without git's b/; interned */
    const char *old_path;        /* only if it was renamed */
    bool is_more_than_edited;    /* it is new, deleted, renamed or binary, or has a new mode */
    struct diff_lines lines;     /* the added ones */
    struct diff_lines old_lines; /* the removed ones, and the context */
    VEC(struct diff_edit) edits;
};

struct unified_diff {
    VEC(struct text) contents;
    VEC(struct changed_file) files; /* in the diff's order */
};

/* Adds to `diff`. An empty file changes nothing. Free the zeroed `diff` even after a failure. */
bool unified_diff_read(struct unified_diff *diff, const char *path, struct error *error);
void unified_diff_free(struct unified_diff *diff);

#endif
