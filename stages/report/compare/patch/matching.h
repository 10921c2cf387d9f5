/* Finds the profile's source file that each file of a diff means. */
#ifndef TRACEMILL_REPORT_COMPARE_PATCH_MATCHING_H
#define TRACEMILL_REPORT_COMPARE_PATCH_MATCHING_H

#include "stages/report/compare/patch/unified_diff.h"
#include "stages/report/model/catalog.h"

struct file_match {
    struct file_subject *file; /* NULL if there is none, or no telling which */
    bool is_ambiguous;
    /* The file, or else one of that name, does not have the added lines where the diff puts them.
     */
    bool differs;
    size_t tail; /* how many steps at the end of the two paths are equal */
};

/* Returns one match for each of the diff's files. The caller frees the array. */
struct file_match *matching_find(struct catalog *catalog, const struct unified_diff *diff);

#endif
