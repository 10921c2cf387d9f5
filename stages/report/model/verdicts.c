#include "stages/report/model/verdicts.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"

#include <inttypes.h>

static const struct reason {
    const char *name, *meaning;
} reasons[] = {
    [SURE] = {"", ""},
    [UNSURE_NO_CODE] = {"no-code", "the compiler left it no code of its own"},
    [UNSURE_SELECT] = {"select", "the compiler made the choice without a branch"},
    [UNSURE_MERGED] = {"merged", "it shares its code with other statements"},
    [UNSURE_FOLDED] = {"folded", "its function shares its code with an identical one"},
};

static struct reason reason_of(uint64_t reason) {
    return reason < COUNT_OF(reasons) ? reasons[reason]
                                      : (struct reason){"other", "the trace cannot tell"};
}

const char *verdict_reason_name(uint64_t reason) {
    return reason_of(reason).name;
}

const char *verdict_reason_meaning(uint64_t reason) {
    return reason_of(reason).meaning;
}

enum line_state verdict_of_line(const struct line_record *line) {
    return line->is_counted      ? (line->count ? LINE_RAN : LINE_MISSED)
           : line->unsure        ? LINE_UNSURE
           : line->is_not_traced ? LINE_NOT_TRACED
                                 : LINE_NO_STATEMENT;
}

uint64_t verdict_rules(const struct profile *profile) {
    const struct coverage_record *total = profile_find(profile, coverage, 1, LEVEL_TOTAL);
    return total ? total->rules : RULES_OF_ROWS;
}

bool verdict_has_only_machine_branches(const struct profile *profile) {
    return !profile_all(profile, outcome).count && verdict_rules(profile) == RULES_OF_ROWS;
}

/* Where both ways of a branch lead to one line, that line tells neither from the other. */
static void drop_shared_targets(const struct outcomes *all) {
    struct outcome_slice rest = {all->items, all->count};
    for (struct outcome_slice ways; (ways = verdict_next_decision(&rest)).count;)
        if (ways.count == 2 && ways.items[0].target_line == ways.items[1].target_line)
            ways.items[0].target_line = ways.items[1].target_line = 0;
}

struct outcomes verdict_outcomes(const struct profile *profile, const char *file) {
    struct outcomes all = {0};
    struct outcome_slice joined = profile_match(profile, outcome, 1, file);
    slice_each (outcome, joined)
        vec_push(&all, *outcome);
    drop_shared_targets(&all);
    if (!verdict_has_only_machine_branches(profile))
        return all;
    struct line_branch_slice copies = profile_match(profile, line_branch, 1, file);
    slice_each (copy, copies)
        for (uint64_t way = 0; way < 2; way++)
            vec_push(&all, (struct outcome_record){
                               file, copy->line, (uint64_t)(copy - copies.items), way,
                               OUTCOME_OTHER, .count = way ? copy->not_taken : copy->taken});
    return all;
}

struct outcome_slice verdict_outcomes_in(const struct outcomes *all, uint64_t first, uint64_t end) {
    size_t from = first ? vec_rank(all, line, first - 1) : 0;
    size_t to = end > first ? vec_rank(all, line, end - 1) : from;
    return (struct outcome_slice){from < to ? all->items + from : NULL, to - from};
}

struct outcome_slice verdict_next_decision(struct outcome_slice *rest) {
    struct outcome_slice ways = {rest->items};
    for (; rest->count && rest->items->line == ways.items->line &&
           rest->items->decision == ways.items->decision;
         rest->items++, rest->count--)
        ways.count++;
    return ways;
}

void verdict_count(struct verdict_counts *counts, bool is_hit, bool is_unsure) {
    counts->hit += is_hit && !is_unsure;
    counts->total += !is_unsure;
    counts->unsure += is_unsure;
}

struct verdict_counts verdict_count_outcomes(struct outcome_slice outcomes) {
    struct verdict_counts counts = {0};
    slice_each (outcome, outcomes)
        verdict_count(&counts, outcome->count, outcome->unsure);
    return counts;
}

static const struct way {
    const char *name, *never, *not_seen;
} words_of_ways[] = {
    [OUTCOME_TRUE] = {"true", "never true", "not seen to be true"},
    [OUTCOME_FALSE] = {"false", "never false", "not seen to be false"},
    [OUTCOME_CASE] = {"case", "never went to one case", "not seen going to one case"},
    [OUTCOME_DEFAULT] = {"default", "never went to the default", "not seen going to the default"},
    [OUTCOME_OTHER] = {"other", "never went the other way", "not seen going the other way"},
};

static const struct way *way_of(const struct outcome_record *outcome) {
    return &words_of_ways[min_u64(outcome->kind, OUTCOME_OTHER)];
}

/* To name its own line would tell nothing. */
static bool leads_elsewhere(const struct outcome_record *outcome) {
    return outcome->target_line && outcome->target_line != outcome->line;
}

const char *verdict_way_name(const struct outcome_record *outcome) {
    return way_of(outcome)->name;
}

const char *verdict_way_title(const struct outcome_record *outcome) {
    if (outcome->kind >= OUTCOME_OTHER)
        return leads_elsewhere(outcome) ? intern_format("to line %" PRIu64, outcome->target_line)
                                        : intern_format("way %" PRIu64, outcome->way + 1);
    return outcome->kind == OUTCOME_CASE && leads_elsewhere(outcome)
               ? intern_format("case at line %" PRIu64, outcome->target_line)
               : verdict_way_name(outcome);
}

const char *verdict_way_missed(const struct outcome_record *outcome, bool has_gaps) {
    if (!leads_elsewhere(outcome))
        return has_gaps ? way_of(outcome)->not_seen : way_of(outcome)->never;
    const char *phrase = intern_format(
        "%s to line %" PRIu64, has_gaps ? "not seen going" : "never went", outcome->target_line);
    return outcome->kind >= OUTCOME_OTHER
               ? phrase
               : intern_format("%s (%s)", phrase, verdict_way_name(outcome));
}

static int compare_functions(const void *left_item, const void *right_item) {
    const struct source_function_record *const *left = left_item, *const *right = right_item;
    int order = compare_u64((*left)->line, (*right)->line);
    if (!order)
        order = compare_u64((*left)->ran, (*right)->ran);
    return order ? order : strcmp((*left)->origin, (*right)->origin);
}

struct source_functions verdict_functions(const struct profile *profile, const char *file) {
    struct source_functions functions = {0};
    struct source_function_slice records = profile_match(profile, source_function, 1, file);
    slice_each (function, records)
        vec_push(&functions, function);
    vec_sort(&functions, compare_functions);
    return functions;
}
