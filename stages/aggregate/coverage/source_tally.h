/* The source lines and source functions of one image, while its code is being counted. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_SOURCE_TALLY_H
#define TRACEMILL_AGGREGATE_COVERAGE_SOURCE_TALLY_H

#include "stages/aggregate/coverage/derivation.h"

struct line_tally {
    struct line_record line;
    bool in_scope;
    bool is_excluded, has_branches_excluded; /* by a comment */
    uint64_t ran_at;                         /* one of its instructions that ran */
    /* The last function that had a statement on the line, and the last in which one ran. */
    const struct function_record *counted_in, *hit_in;
    const struct placed_branch *branches; /* those listed at it, by address */
};

/* A branch is listed at its own line. If that has no statement, or none that ran although the
 * branch did, the compiler has moved it: then it is listed at the statement that it follows. */
struct placed_branch {
    struct branch_record outcomes;
    struct line_tally *own, *follows; /* either may be NULL */
    const struct placed_branch *next;
};

struct source_tally {
    struct derivation *derivation;
    const struct image_record *image;
    struct table lines, functions, files_by_path;
    VEC(struct file_tally *) files;
    VEC(struct line_tally *) blocks; /* hold the lines */

    VEC(struct placed_branch) branches;
};

/* The result stays where it is until source_tally_finish(). */
struct line_tally *source_tally_line(struct source_tally *tally, const char *path, uint64_t number);
/* Whether a function declared there counts in the headline figures. */
bool source_tally_counts(struct source_tally *tally, const char *file, uint64_t line);
/* Adds one copy of a function that was traced. */
void source_tally_copy(struct source_tally *tally, struct source_function_record copy);
/* Hands the records to the derivation, and adds their figures to `by_scope[in scope]`. */
void source_tally_finish(struct source_tally *tally, struct coverage_record *by_scope);

#endif
