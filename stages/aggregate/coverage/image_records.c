#include "stages/aggregate/coverage/image_records.h"

static uint64_t shown_line(const struct line_tally *line) {
    return own_text_shown_line(&line->file->text, line->line.line);
}

static void add_line(struct coverage_record *figures, const struct line_tally *line, bool ran) {
    if (!shown_line(line))
        return;
    figures->lines_hit += ran && line->line.count;
    figures->lines_total += line->line.is_counted;
    figures->lines_unsure += line->line.unsure != SURE;
    figures->branches_hit += ran ? line->outcomes.hit : 0;
    figures->branches_total += line->outcomes.total;
    figures->branches_unsure += line->outcomes.unsure;
}

static void write_outcomes(struct image_tally *tally) {
    profile_merge(&tally->outcomes);
    profile_each (each, &tally->outcomes, outcome) {
        struct line_tally *line = source_tally_line(&tally->sources, each->file, each->line);
        struct outcome_record outcome = *each;
        outcome.line = shown_line(line);
        outcome.target_line = own_text_shown_line(&line->file->text, outcome.target_line);
        if (!outcome.line || line->has_branches_excluded)
            continue;
        bool is_unsure = outcome.unsure && !outcome.count;
        line->outcomes.hit += outcome.count > 0;
        line->outcomes.total += !is_unsure;
        line->outcomes.unsure += is_unsure;
        profile_put(&tally->derivation->by_scope[line->in_scope], RECORD_OUTCOME, &outcome);
    }
}

static void write_machine_branches(struct image_tally *tally) {
    vec_each (fork, &tally->forks)
        if (fork->is_conditional)
            profile_add(&tally->derivation->by_scope[fork->line->in_scope], line_branch,
                        fork->line->line.file, shown_line(fork->line), tally->image->image,
                        fork->address, fork->taken, fork->not_taken);
}

/* What the shown text lacks goes to line 0, which keeps only its instructions. */
static void write_file(struct image_tally *tally, struct file_tally *file) {
    struct profile *out = &tally->derivation->by_scope[file->in_scope];
    vec_sort(&file->lines, compare_leading_u64);
    vec_each (item, &file->lines) {
        struct line_record line = item->line->line;
        line.line = shown_line(item->line);
        line.is_outlined = item->line->is_held;
        profile_put(out, RECORD_LINE, &line);
        add_line(&tally->by_scope[file->in_scope], item->line, true);
    }
    vec_each (item, &file->functions) {
        struct source_function_record function = item->function->record;
        function.line = own_text_shown_line(&file->text, function.line);
        if (item->function->end)
            function.last_line = own_text_shown_line(&file->text, item->function->end - 1);
        if (item->function->record.line && !function.line)
            continue;
        profile_put(out, RECORD_SOURCE_FUNCTION, &function);
        struct coverage_record *figures = &tally->by_scope[function.in_scope];
        figures->functions_hit += function.ran;
        figures->functions_total += !function.unsure;
        figures->functions_unsure += function.unsure != SURE;
    }
}

static int compare_files(const void *left, const void *right) {
    return strcmp((*(struct file_tally *const *)left)->path,
                  (*(struct file_tally *const *)right)->path);
}

/* Its lines are those that its code names, and the statements of its function that left none. */
static void add_routine_lines(struct image_tally *tally, struct routine *routine) {
    bool ran = routine->figures.executed > 0;
    for (size_t i = routine->first_line; i < routine->end_line; i++) {
        tally->routine_lines.items[i]->listed_in = routine;
        add_line(&routine->figures, tally->routine_lines.items[i], ran);
    }
    const struct function_tally *source = routine->source;
    if (source && routine->function->role == ROLE_FUNCTION)
        for (uint64_t number = source->record.line; number < source->end; number++) {
            const struct line_tally *line =
                source_tally_find_line(&tally->sources, source->record.file, number);
            if (line && line->listed_in != routine)
                add_line(&routine->figures, line, ran);
        }
}

static void write_routine(struct image_tally *tally, struct routine *routine) {
    if (routine->figures.executed ||
        address_set_meets(&tally->traced, routine->function->address, routine->end))
        add_routine_lines(tally, routine);
    profile_put(tally->derivation->profile, RECORD_COVERAGE, &routine->figures);
}

static void write_witnesses(struct image_tally *tally) {
    vec_each (witness, &tally->sources.witnesses) {
        const struct line_tally *line = witness->line;
        if (!line->is_held && line->line.count &&
            (witness->kind == WITNESS_STATEMENT) == line->evidence.has_statement)
            source_tally_hit_line(&tally->sources, line, witness->runs);
    }
}

/* An image in scope shows only its code that is in scope; but all that it executed. */
static void write_image(struct image_tally *tally) {
    const struct coverage_record *inside = &tally->by_scope[true];
    struct coverage_record image = {LEVEL_IMAGE, tally->image->image};
    image.in_scope = inside->instructions_total || inside->instructions_not_traced ||
                     inside->lines_total || inside->functions_total;
    coverage_add(&image, &tally->by_scope[image.in_scope]);
    image.executed = spans_executed(&tally->ran, 0, UINT64_MAX);
    profile_put(tally->derivation->profile, RECORD_COVERAGE, &image);
}

void image_records_write(struct image_tally *tally) {
    /* What has a source joins across images first, and reaches the total by its file. */
    coverage_add(&tally->derivation->total, &tally->by_scope[true]);
    write_outcomes(tally);
    write_machine_branches(tally);
    /* In the profile's own order, which spares it a slow sort by path. */
    vec_sort(&tally->sources.files, compare_files);
    vec_each (file, &tally->sources.files)
        write_file(tally, *file);
    vec_each (routine, &tally->routines)
        write_routine(tally, routine);
    write_witnesses(tally);
    write_image(tally);
}
