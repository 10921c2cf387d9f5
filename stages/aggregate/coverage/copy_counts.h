/* Counts the lines of one routine: the highest count within a copy of a function, and the sum over
 * its copies. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_COPY_COUNTS_H
#define TRACEMILL_AGGREGATE_COVERAGE_COPY_COUNTS_H

#include "stages/aggregate/coverage/image_tally.h"

enum { DEEPEST_COPY = 64 };

/* Zero all but `function` to start. */
struct copy_counts {
    const struct function_record *function;
    VEC(struct latest_copy) latest; /* of each function that is inlined */
    uint64_t copy_at_depth[DEEPEST_COPY];
    struct table highest; /* by line and copy */
};

/* Stretches and statements must come in order of address. */
void copy_counts_pass(struct copy_counts *counts, const struct inlined_record *stretch);
void copy_counts_add(struct copy_counts *counts, struct line_record *line, uint64_t count);
void copy_counts_free(struct copy_counts *counts);

#endif
