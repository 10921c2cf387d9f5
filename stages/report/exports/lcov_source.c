/* Chooses the lines, outcomes and functions of a file that lcov and Cobertura list. */
#include "stages/report/exports/lcov.h"

/* lcov refuses a line that ran if none of its outcomes did, and Jenkins counts it as missed. Both
 * go wrong the other way round too. */
static bool agree(const struct line_record *line, struct outcome_slice outcomes,
                  bool are_machine_branches) {
    bool has_hit = verdict_count_outcomes(outcomes).hit;
    return line->count ? has_hit || are_machine_branches : !has_hit;
}

/* A statement has the decisions of all lines up to the next, since a condition may go on there. */
static void list_lines(struct listed_source *source, const struct profile *profile,
                       const char *file) {
    bool are_machine_branches = verdict_has_only_machine_branches(profile);
    struct line_slice lines = profile_match(profile, line, 1, file);
    slice_each (line, lines) {
        if (!line->is_counted)
            continue;
        const struct line_record *next = line + 1;
        while (next != line_end && verdict_of_line(next) == LINE_NO_STATEMENT)
            next++;
        uint64_t end = are_machine_branches ? line->line + 1
                       : next != line_end   ? next->line
                                            : UINT64_MAX;
        struct outcome_slice outcomes = verdict_outcomes_in(&source->outcomes, line->line, end);
        vec_push(&source->lines, (struct listed_line){line->line, line->count,
                                                      agree(line, outcomes, are_machine_branches)
                                                          ? outcomes
                                                          : (struct outcome_slice){0}});
    }
}

static void list_functions(struct listed_source *source, const struct profile *profile,
                           const char *file) {
    struct source_functions all = verdict_functions(profile, file);
    for (size_t i = 0, next = 0; i < all.count; i++) {
        const struct source_function_record *function = all.items[i];
        while (next < all.count && all.items[next]->line <= function->line)
            next++;
        if (!verdict_counts_function(function))
            continue;
        size_t first = function->line ? vec_rank(&source->lines, number, function->line - 1) : 0;
        uint64_t line = first < source->lines.count ? source->lines.items[first].number : 0;
        bool is_own = next == all.count || line < all.items[next]->line;
        vec_push(&source->functions, (struct listed_function){function, is_own ? line : 0});
    }
    vec_free(&all);
}

struct listed_source lcov_list_source(const struct profile *profile, const char *file) {
    struct listed_source source = {.outcomes = verdict_outcomes(profile, file)};
    list_lines(&source, profile, file);
    list_functions(&source, profile, file);
    return source;
}

void lcov_free_source(struct listed_source *source) {
    vec_free(&source->lines);
    vec_free(&source->functions);
    vec_free(&source->outcomes);
}
