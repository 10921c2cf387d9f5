/* What is said of a statement, a function of the source and a way out of a decision. */
#ifndef TRACEMILL_REPORT_MODEL_VERDICTS_H
#define TRACEMILL_REPORT_MODEL_VERDICTS_H

#include "pipeline/stream/profile.h"

enum line_state { LINE_NO_STATEMENT, LINE_RAN, LINE_MISSED, LINE_UNSURE, LINE_NOT_TRACED };

enum line_state verdict_of_line(const struct line_record *line);

/* Of an enum unsure_reason: a word for programs, and a phrase for people. */
const char *verdict_reason_name(uint64_t reason);
const char *verdict_reason_meaning(uint64_t reason);

/* An enum coverage_rules. */
uint64_t verdict_rules(const struct profile *profile);
/* Whether the profile is from before branches were joined, so that each machine copy stands for a
 * decision. */
bool verdict_has_only_machine_branches(const struct profile *profile);

struct outcomes {
    struct outcome_record *items;
    size_t count, capacity;
};

/* A file's, in the order of their keys. The caller frees them with vec_free(). */
struct outcomes verdict_outcomes(const struct profile *profile, const char *file);
/* Those of the lines from `first` to just before `end`. */
struct outcome_slice verdict_outcomes_in(const struct outcomes *all, uint64_t first, uint64_t end);
/* Takes the ways of the first decision off `rest`. Empty when none is left. */
struct outcome_slice verdict_next_decision(struct outcome_slice *rest);

/* `total` leaves out the unsure ones. */
struct verdict_counts {
    uint64_t hit, total, unsure;
};

void verdict_count(struct verdict_counts *counts, bool is_hit, bool is_unsure);
struct verdict_counts verdict_count_outcomes(struct outcome_slice outcomes);

/* "true", "false", "case", "default" or "other". */
const char *verdict_way_name(const struct outcome_record *outcome);
/* Interned: "true", "case at line 97". */
const char *verdict_way_title(const struct outcome_record *outcome);
/* Interned: "never went to line 97 (true)", or with gaps "not seen going to line 97 (true)". */
const char *verdict_way_missed(const struct outcome_record *outcome, bool has_gaps);

struct source_functions {
    const struct source_function_record **items;
    size_t count, capacity;
};

/* A file's, by line; of one line's, those that ran come last. Free them with vec_free(). */
struct source_functions verdict_functions(const struct profile *profile, const char *file);
/* Whether it is in the totals, as run or not. */
static inline bool verdict_counts_function(const struct source_function_record *function) {
    return function->in_scope && !function->unsure;
}

#endif
