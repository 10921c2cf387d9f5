#include "stages/aggregate/coverage/file_join.h"

#include "pipeline/image/names.h"
#include "stages/aggregate/coverage/outcome_keys.h"
#include "stages/aggregate/coverage/states.h"

/* The code that is in scope, or that which is not. */
struct side {
    struct profile *found, *out;
    bool in_scope;
    struct table *files;
    struct run_tally *runs;
};

/* NULL where a file that is in scope has copies in images that are not. */
static struct coverage_record *file_coverage(const struct side *side, const char *file) {
    struct table_entry *entry = table_at(side->files, table_key(file), 0);
    if (!entry->pointer)
        entry->pointer = memory_copy(
            &(struct coverage_record){LEVEL_FILE, .file = file, .in_scope = side->in_scope},
            sizeof(struct coverage_record));
    struct coverage_record *coverage = entry->pointer;
    return coverage->in_scope == side->in_scope ? coverage : NULL;
}

static void join_functions(const struct side *side, bool those_that_ran) {
    profile_each (function, side->found, source_function) {
        struct coverage_record *file;
        if (function->ran != those_that_ran || !(file = file_coverage(side, function->file)))
            continue;
        bool is_counted = function->in_scope == side->in_scope; /* or else a comment excludes it */
        struct line_record *line =
            is_counted ? profile_find(side->found, line, 2, function->file, function->line) : NULL;
        function_settle(function, line ? line : &(struct line_record){0});
        file->functions_hit += is_counted && function->ran;
        if (side->in_scope && is_counted && function->ran)
            run_tally_publish(
                side->runs,
                (struct covered){RECORD_FUNCTION_HITS, function->file, function->origin}, 0, 0);
        file->functions_total += is_counted && !function->unsure;
        file->functions_unsure += is_counted && function->unsure;
    }
}

static void join_lines(const struct side *side) {
    profile_each (line, side->found, line) {
        struct coverage_record *file = file_coverage(side, line->file);
        if (!file)
            continue;
        file->executed += line->executed;
        file->instructions_hit += line->instructions_hit;
        file->instructions_total += line->instructions_total;
        file->instructions_not_traced += line->instructions_not_traced;
        if (!line->line)
            continue;
        profile_put(side->out, RECORD_LINE, line);
        file->lines_hit += line->count > 0;
        if (side->in_scope && line->count)
            run_tally_publish(side->runs,
                              (struct covered){RECORD_LINE_HITS, line->file, .line = line->line}, 0,
                              0);
        file->lines_total += line->is_counted;
        file->lines_from_table += line->is_counted && !line->is_outlined;
        file->lines_unsure += line->unsure != SURE;
    }
}

static void join_machine_branches(const struct side *side) {
    profile_each (branch, side->found, line_branch) {
        struct coverage_record *file = file_coverage(side, branch->file);
        if (!file)
            continue;
        if (branch->line)
            profile_put(side->out, RECORD_LINE_BRANCH, branch);
        file->machine_branches_hit += (uint64_t)(branch->taken > 0) + (branch->not_taken > 0);
        file->machine_branches_total += 2;
    }
}

/* Where the statements of one image know a line's decisions, the machine's give way. */
static void join_outcomes_of_line(const struct side *side, struct outcome_slice outcomes) {
    const struct outcome_record *first = outcomes.items, *previous = NULL;
    struct coverage_record *file = file_coverage(side, first->file);
    if (!file)
        return;
    const struct line_record *line = profile_find(side->found, line, 2, first->file, first->line);
    struct outcome_record joined = {0};
    slice_each (outcome, outcomes) {
        if (outcome->decision & DECISION_OF_MACHINE && first->decision < DECISION_OF_MACHINE)
            continue;
        bool is_new = !previous || previous->decision != outcome->decision;
        uint64_t decision = joined.decision + (previous && is_new),
                 way = is_new ? 0 : joined.way + 1;
        previous = outcome;
        joined = *outcome;
        if (outcome->decision >= DECISION_OF_MACHINE) {
            joined.decision = decision;
            joined.way = way;
        }
        joined.unsure = joined.count ? SURE : max_u64(joined.unsure, line ? line->unsure : SURE);
        profile_put(side->out, RECORD_OUTCOME, &joined);
        file->branches_hit += joined.count > 0;
        if (side->in_scope && joined.count)
            run_tally_publish(side->runs,
                              (struct covered){RECORD_OUTCOME_HITS, outcome->file,
                                               .line = outcome->line, outcome->decision,
                                               outcome->way},
                              joined.decision, joined.way);
        file->branches_total += !joined.unsure;
        file->branches_unsure += joined.unsure != SURE;
    }
}

static void join_outcomes(const struct side *side) {
    struct outcome_slice all = profile_all(side->found, outcome);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.items[end].line == all.items[first].line &&
               all.items[end].file == all.items[first].file)
            end++;
        join_outcomes_of_line(side, (struct outcome_slice){all.items + first, end - first});
    }
}

/* Symbolize leaves a function of a system header unnamed where it is inlined but untouched. */
static bool name_if_shown(struct source_function_record *function) {
    if (*function->name || !name_is_mangled(function->origin))
        return true;
    if (!function->in_scope && !function->ran && !function->executed &&
        !function->out_of_line_copies)
        return false;
    function->name = name_demangle(function->origin);
    return true;
}

static void join_side(const struct side *side) {
    profile_merge(side->found);
    profile_each (line, side->found, line)
        line_settle(line);
    join_functions(side, true);
    join_functions(side, false);
    profile_each (function, side->found, source_function)
        if (file_coverage(side, function->file) && name_if_shown(function))
            profile_put(side->out, RECORD_SOURCE_FUNCTION, function);
    join_lines(side);
    join_machine_branches(side);
    join_outcomes(side);
    profile_free(side->found);
}

void file_join(struct derivation *derivation) {
    struct profile *out = derivation->profile;
    struct table files = {0};
    join_side(&(struct side){&derivation->by_scope[true], out, true, &files, &derivation->runs});
    join_side(&(struct side){&derivation->by_scope[false], out, false, &files, &derivation->runs});
    for (const struct table_entry *entry = NULL; (entry = table_next(&files, entry));) {
        struct coverage_record file = *(struct coverage_record *)entry->pointer;
        profile_put(out, RECORD_COVERAGE, &file);
        /* The total has the machine's figures from the images. */
        file.executed = file.instructions_hit = file.instructions_total = 0;
        file.instructions_not_traced = file.machine_branches_hit = file.machine_branches_total = 0;
        if (file.in_scope)
            coverage_add(&derivation->total, &file);
    }
    table_free_pointers(&files);
    profile_put(out, RECORD_COVERAGE, &derivation->total);
}
