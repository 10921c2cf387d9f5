/* How the states of copies add up: ran beats unsure, which beats never, which beats not traced. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_STATES_H
#define TRACEMILL_AGGREGATE_COVERAGE_STATES_H

#include "pipeline/base/memory.h"
#include "pipeline/stream/profile.h"

static inline void line_settle(struct line_record *line) {
    if (line->count)
        line->unsure = SURE;
    line->is_counted = line->count || (line->is_counted && !line->unsure);
    line->is_not_traced = line->is_not_traced && !line->is_counted && !line->unsure;
}

/* lcov demands a counted line for each function, with a count if it ran. Where several share a
 * line, those that ran must come first. */
static inline void function_settle(struct source_function_record *function,
                                   struct line_record *own_line) {
    if (function->ran) {
        function->unsure = SURE;
        own_line->count = max_u64(own_line->count, function->entries);
    } else if (own_line->unsure && !function->unsure) {
        function->unsure = own_line->unsure;
    }
    own_line->is_counted |= !function->unsure;
    line_settle(own_line);
}

#endif
