#include "stages/aggregate/coverage/judged.h"

#include "pipeline/base/intern.h"
#include "stages/aggregate/coverage/states.h"
#include "stages/aggregate/statements/statements.h"

#include <inttypes.h>

static struct bytes text_of(void *sources, const char *path) {
    const struct file_tally *file = source_tally_file(sources, path);
    return file->in_scope ? file->text.text : (struct bytes){0};
}

static void set_state(struct line_record *line, struct verdict verdict, bool is_statement) {
    line->count = verdict.count;
    line->unsure = verdict.unsure;
    line->is_not_traced = verdict.is_not_traced;
    line->is_counted = is_statement && !verdict.is_not_traced;
    line_settle(line);
}

static void apply_lines(struct image_tally *tally, const struct judged_file *judged) {
    struct source_tally *sources = &tally->sources;
    vec_each (item, &source_tally_file(sources, judged->path)->lines)
        if (address_set_has(&judged->held, item->number)) {
            item->line->is_held = true;
            set_state(&item->line->line, (struct verdict){0}, false);
        }
    vec_each (each, &judged->lines) {
        struct line_tally *line = source_tally_line(sources, judged->path, each->line);
        line->is_held = true;
        line->takes_machine_branches = each->has_macro;
        set_state(&line->line, each->verdict, true);
    }
    vec_each (outcome, &judged->outcomes) {
        source_tally_line(sources, judged->path, outcome->line)->takes_machine_branches = false;
        profile_put(&tally->outcomes, RECORD_OUTCOME, outcome);
    }
    vec_each (witness, &judged->witnesses)
        if (witness->is_of_outcome)
            source_tally_hit_outcome(sources,
                                     &(struct outcome_record){judged->path, witness->line,
                                                              witness->decision, witness->way},
                                     witness->runs);
        else
            source_tally_hit_line(sources, source_tally_line(sources, judged->path, witness->line),
                                  witness->runs);
}

/* The verdict is on all instances together, so it says nothing of one if another shows that it
 * ran. */
static void apply_function(struct source_tally *sources, const struct judged_function *judged,
                           struct function_tally *tallied, bool another_ran) {
    struct source_function_record *function = &tallied->record;
    tallied->end = judged->last_line + 1;
    if (function->ran || another_ran || judged->verdict.is_not_traced)
        return;
    function->ran = judged->verdict.count > 0;
    function->unsure = judged->verdict.unsure;
    function->entries = judged->verdict.count;
    if (function->ran)
        source_tally_hit_function(sources, function, judged->runs);
}

static struct function_tally *add_function(struct source_tally *sources, const char *path,
                                           const struct judged_function *judged) {
    const struct namesake *copy =
        namesakes_find(&sources->derivation->namesakes, path, judged->line);
    if (copy)
        return source_tally_function(sources, path, copy->origin, copy->name, judged->line);
    /* Overloads share a name. */
    const char *name = *judged->name ? intern(judged->name) : intern("lambda");
    return source_tally_function(sources, path, intern_format("%s:%" PRIu64, name, judged->line),
                                 name, judged->line);
}

/* For each of the file's functions, the innermost judged one that holds its line. */
static const struct judged_function **find_owners(const struct judged_file *judged,
                                                  const struct file_tally *file) {
    const struct judged_function **owners =
        memory_zeroed(file->functions.count + 1, sizeof(void *));
    vec_each (function, &judged->functions)
        for (size_t i = vec_rank(&file->functions, line, function->first_line - 1);
             i < file->functions.count && file->functions.items[i].line <= function->last_line; i++)
            owners[i] = function;
    return owners;
}

static void apply_functions(struct source_tally *sources, const struct judged_file *judged) {
    const struct file_tally *file = source_tally_file(sources, judged->path);
    const struct judged_function **owners = find_owners(judged, file);
    /* Those that are added come after these, and out of order. */
    size_t known = file->functions.count, first = 0;
    vec_each (function, &judged->functions) {
        while (first < known && file->functions.items[first].line < function->first_line)
            first++;
        size_t end = first;
        bool one_ran = false, has_record = false;
        size_t instances = 0;
        for (; end < known && file->functions.items[end].line <= function->last_line; end++) {
            one_ran |= owners[end] == function && file->functions.items[end].function->record.ran;
            instances += owners[end] == function;
            has_record |=
                owners[end] == function || file->functions.items[end].line == function->line;
        }
        for (size_t i = first; i < end; i++) {
            if (owners[i] != function)
                continue;
            struct function_tally *instance = file->functions.items[i].function;
            apply_function(sources, function, instance, one_ran);
            if (instances == 1)
                source_tally_hit_function(sources, &instance->record, function->runs);
        }
        if (!has_record && !function->verdict.is_not_traced)
            apply_function(sources, function, add_function(sources, judged->path, function), false);
    }
    free((void *)owners);
}

static struct bytes runs_at(void *sources, uint64_t address) {
    return run_tally_at(&((struct source_tally *)sources)->derivation->runs, address);
}

void judged_apply(struct image_tally *tally) {
    const struct run_tally *runs = &tally->derivation->runs;
    struct judged_files files = statements_judge(&(struct statement_request){
        tally->derivation->profile, tally->image->image, &tally->ran, &tally->traced,
        tally->derivation->has_gaps, text_of, &tally->sources, runs_at,
        runs->figures ? runs->suite.set_size : 0});
    vec_each (file, &files) {
        apply_lines(tally, file);
        apply_functions(&tally->sources, file);
    }
    statements_free(&files);
    source_tally_sort_functions(&tally->sources);
}
