/* Sets of runs: a bit for each, lowest first, in the order of runs_of(). */
#ifndef TRACEMILL_ANALYSIS_RUN_SET_H
#define TRACEMILL_ANALYSIS_RUN_SET_H

#include "pipeline/base/bytes.h"

#define NO_RUN SIZE_MAX

/* In bytes. */
static inline size_t run_set_size(size_t runs) {
    return (runs + 7) / 8;
}

static inline bool run_set_has(struct bytes set, size_t run) {
    return run / 8 < set.size && set.data[run / 8] >> run % 8 & 1;
}

static inline void run_set_add(uint8_t *set, size_t run) {
    set[run / 8] |= (uint8_t)(1U << run % 8);
}

/* `set` is at least as large as `more`. Returns whether it grew. */
bool run_set_join(uint8_t *set, struct bytes more);
size_t run_set_count(struct bytes set);
/* The first member from `run` on, or NO_RUN. */
size_t run_set_next(struct bytes set, size_t run);

/* Only the members below `count`, since a stored set may have any bits. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `run` is a declared name */
#define run_set_each(run, set, count)                                                              \
    for (size_t run = run_set_next(set, 0); run < (count); run = run_set_next(set, run + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
