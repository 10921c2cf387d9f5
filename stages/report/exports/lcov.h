/* What the formats of line coverage share with lcov's. */
#ifndef TRACEMILL_REPORT_EXPORTS_LCOV_H
#define TRACEMILL_REPORT_EXPORTS_LCOV_H

#include "stages/report/exports/exports.h"

/* lcov refuses a branch that ran on a line that did not. That is left only where a gap in the trace
 * hides every statement before the branch. */
static inline bool lcov_lists_branch(const struct line_record *line,
                                     const struct line_branch_record *branch) {
    return line->count || !(branch->taken || branch->not_taken);
}

#endif
