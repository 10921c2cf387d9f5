/* What the formats of line coverage share with lcov's. */
#ifndef TRACEMILL_REPORT_EXPORTS_LCOV_H
#define TRACEMILL_REPORT_EXPORTS_LCOV_H

#include "stages/report/exports/exports.h"
#include "stages/report/model/verdicts.h"

struct listed_line {
    uint64_t number, count;
    VEC(struct outcome_record) outcomes;
    bool has_hit_outcome;
};

struct listed_function {
    const struct source_function_record *is;
    uint64_t line; /* the first of its own that is listed; 0 if it has none */
};

/* One file as these formats list it: only what is decided. */
struct listed_source {
    VEC(struct listed_line) lines;
    VEC(struct listed_function) functions; /* in the order of their lines in the source */
};

struct listed_source lcov_list_source(const struct profile *profile, const char *file);
void lcov_free_source(struct listed_source *source);

static inline uint64_t lcov_entries(const struct source_function_record *function) {
    return function->ran ? max_u64(function->entries, 1) : 0;
}

#endif
