/* Finds the profile's source file that each file of a diff means. */
#ifndef TRACEMILL_REPORT_COMPARE_PATCH_MATCHING_H
#define TRACEMILL_REPORT_COMPARE_PATCH_MATCHING_H

#include "stages/report/compare/patch/unified_diff.h"
#include "stages/report/model/catalog.h"

struct file_match {
    struct file_subject *file; /* NULL if there is none, or no telling which */
    bool is_ambiguous;
    /* The file, or else one of that name, does not have the lines where the diff puts them. */
    bool differs;
    size_t tail; /* how many steps at the end of the two paths are equal */
};

/* Which side of the diff was built. */
enum diff_side { SIDE_OLD, SIDE_NEW };

/* Returns one match for each of the diff's files. The caller frees the array. On the new side, only
 * those that gain lines are sought; on the old, only those that are merely edited. */
struct file_match *matching_find(struct catalog *catalog, const struct unified_diff *diff,
                                 enum diff_side side);
/* False if the file's text is not at hand. */
bool matching_line_differs(struct file_subject *file, const struct diff_line *line);

/* Whether a file of that name is compiled by itself, as a header is not. */
bool matching_is_compiled(const char *path);

#endif
