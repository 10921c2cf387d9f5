#include "stages/aggregate/coverage/image_coverage.h"

#include "pipeline/base/intern.h"
#include "stages/aggregate/coverage/image_records.h"
#include "stages/aggregate/coverage/judged.h"
#include "stages/aggregate/coverage/machine_count.h"
#include "stages/aggregate/coverage/states.h"
#include "stages/aggregate/coverage/table_branches.h"
#include "stages/aggregate/coverage/table_functions.h"
#include "stages/aggregate/coverage/table_lines.h"

/* Moves the records below `limit` from the front of one slice to another. */
#define take_below(to, from, limit)                                                                \
    for ((to).items = (from).items; (from).count && (from).items->address < (limit);               \
         (from).count--, (from).items++)                                                           \
    (to).count++

static void find_routines(struct image_tally *tally) {
    const struct profile *profile = tally->derivation->profile;
    struct image_code left = tally->code;
    struct branch_slice branches = profile_match(profile, branch, 1, tally->image->image);
    struct edge_slice edges = profile_match(profile, edge, 1, tally->image->image);
    const char *no_file = intern("");
    vec_reserve(&tally->routines, left.functions.count);
    slice_each (function, left.functions) {
        struct routine routine = {function, lookup_function_end(left.functions, function)};
        routine.ran = spans_within(&tally->ran, function->address, routine.end);
        take_below(routine.rows, left.rows, routine.end);
        take_below(routine.inlined, left.inlined, routine.end);
        take_below(routine.branches, branches, routine.end);
        take_below(routine.edges, edges, routine.end);
        routine.figures = (struct coverage_record){
            LEVEL_FUNCTION, function->image, function->address, no_file,
            source_tally_counts(&tally->sources, function->file, function->line)};
        tally->is_filtered |= !address_set_meets(&tally->traced, function->address, routine.end);
        vec_push(&tally->routines, routine);
    }
}

static void give_functions_their_lines(struct source_tally *sources, struct file_tally *file,
                                       bool those_that_ran) {
    vec_each (item, &file->functions) {
        struct source_function_record *function = &item->function->record;
        if (function->ran != those_that_ran)
            continue;
        function->in_scope = source_tally_counts(sources, file->path, function->line);
        function->entries = max_u64(function->entries, function->ran);
        function_settle(
            function, function->line ? &source_tally_line(sources, file->path, function->line)->line
                                     : &(struct line_record){0});
    }
}

static void settle_file(struct source_tally *sources, struct file_tally *file) {
    give_functions_their_lines(sources, file, true);
    give_functions_their_lines(sources, file, false);
    vec_each (item, &file->lines) {
        struct line_record *line = &item->line->line;
        if (item->line->is_excluded)
            line->is_counted = line->count = line->unsure = line->is_not_traced = 0;
    }
}

void image_coverage_derive(struct derivation *derivation, const struct image_record *image) {
    const struct profile *profile = derivation->profile;
    struct image_tally tally = {derivation, image, lookup_code(profile, image->image),
                                spans_of_image(profile, image->image),
                                .sources = {derivation, image}};
    struct traced_slice traced = profile_match(profile, traced, 1, image->image);
    slice_each (span, traced)
        address_set_add(&tally.traced, span->address, span->end);
    run_tally_enter(&derivation->runs, image->image);
    find_routines(&tally);
    vec_each (routine, &tally.routines) {
        machine_count(&tally, routine);
        table_lines_gather(&tally, routine);
        table_functions_gather(&tally, routine);
    }
    table_functions_settle(&tally);
    table_lines_settle(&tally);
    judged_apply(&tally);
    vec_each (file, &tally.sources.files)
        settle_file(&tally.sources, *file);
    table_branches_add(&tally);
    image_records_write(&tally);

    source_tally_free(&tally.sources);
    profile_free(&tally.outcomes);
    vec_free(&tally.ran);
    vec_free(&tally.traced);
    vec_free(&tally.routines);
    vec_free(&tally.routine_lines);
    vec_free(&tally.forks);
}
