#include "stages/aggregate/source_tally.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

struct line_tally *source_tally_line(struct source_tally *tally, const char *file, uint64_t line) {
    struct table_entry *entry = table_at(&tally->lines, table_key(file), line);
    if (entry->pointer)
        return entry->pointer;
    struct line_tally fresh = {{file, line},
                               scoping_counts(&tally->derivation->scoping, tally->image, file)};
    if (fresh.in_scope) {
        const struct file_exclusions *comments =
            exclusions_of(&tally->derivation->exclusions, file);
        fresh.is_excluded = address_set_has(&comments->lines, line);
        fresh.has_branches_excluded =
            fresh.is_excluded || address_set_has(&comments->branches, line);
    }
    return entry->pointer = memory_copy(&fresh, sizeof fresh);
}

bool source_tally_counts(struct source_tally *tally, const char *file, uint64_t line) {
    return scoping_counts(&tally->derivation->scoping, tally->image, file) &&
           !address_set_has(&exclusions_of(&tally->derivation->exclusions, file)->lines, line);
}

/* `parse.cold` and `parse(int) [clone .cold]` are copies of `parse`. */
static const char *source_name(const char *name, const char *origin) {
    const char *clone = strstr(name, " [clone ");
    if (clone)
        return intern_format("%.*s", (int)(clone - name), name);
    return string_starts_with(name, origin) && name[strlen(origin)] == '.' ? origin : name;
}

void source_tally_copy(struct source_tally *tally, struct source_function_record copy) {
    struct table_entry *entry =
        table_at(&tally->functions, table_key(copy.file), table_key(copy.origin));
    struct source_function_record *function = entry->pointer;
    if (!function) {
        copy.name = source_name(copy.name, copy.origin);
        copy.in_scope = source_tally_counts(tally, copy.file, copy.line);
        entry->pointer = memory_copy(&copy, sizeof copy);
        return;
    }
    /* A symbol has the fuller name of a local C++ function. */
    if (copy.out_of_line_copies && !function->out_of_line_copies) {
        function->name = source_name(copy.name, copy.origin);
        function->line = copy.line;
    }
    function->ran |= copy.ran;
    function->entries += copy.entries;
    function->executed += copy.executed;
    function->out_of_line_copies += copy.out_of_line_copies;
}

/* A function's start, or a line of which something ran. */
struct landmark {
    const char *file;
    uint64_t number;
    struct line_tally *line; /* NULL for a function */
    bool function_ran;
};

static int compare_landmarks(const void *left_item, const void *right_item) {
    const struct landmark *left = left_item, *right = right_item;
    if (left->file != right->file)
        return compare_u64(table_key(left->file), table_key(right->file));
    if (left->number != right->number)
        return compare_u64(left->number, right->number);
    return !left->line != !right->line ? !right->line - !left->line
                                       : left->function_ran - right->function_ran;
}

/* A gap in the trace, or a hoisted instruction, can make a function run without the start of any of
 * its statements. lcov refuses that, so the first of its lines whose code ran gets a count of 1. */
static void credit_lineless_functions(struct source_tally *tally) {
    VEC(struct landmark) marks = {0};
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->lines, entry));) {
        struct line_tally *line = entry->pointer;
        if (line->in_scope && !line->is_excluded && (line->line.count || line->line.executed))
            vec_push(&marks, (struct landmark){line->line.file, line->line.line, line});
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->functions, entry));) {
        const struct source_function_record *function = entry->pointer;
        if (function->in_scope)
            vec_push(&marks,
                     (struct landmark){function->file, function->line, NULL, function->ran});
    }
    vec_sort(&marks, compare_landmarks);
    vec_each (start, &marks) {
        if (!start->function_ran)
            continue;
        const struct landmark *next = start + 1;
        bool is_hit = false;
        for (; next <= vec_last(&marks) && next->line && next->file == start->file; next++)
            is_hit |= next->line->line.count > 0;
        if (is_hit || next == start + 1)
            continue;
        struct line_tally *first = start[1].line;
        first->line.is_counted = first->line.count = 1;
        run_tally_line(&tally->derivation->runs, first->ran_at, &first->line);
    }
    vec_free(&marks);
}

static void list_branch(struct source_tally *tally, const struct placed_branch *branch) {
    const struct branch_record *outcomes = &branch->outcomes;
    const struct line_tally *line = branch->own;
    bool ran = outcomes->taken || outcomes->not_taken;
    if (branch->follows && !(line && (ran ? line->line.count : line->line.is_counted)))
        line = branch->follows;
    if (line)
        profile_add(&tally->derivation->by_scope[line->in_scope], line_branch, line->line.file,
                    line->line.line, tally->image->image, outcomes->address, outcomes->taken,
                    outcomes->not_taken);
}

void source_tally_finish(struct source_tally *tally, struct coverage_record *by_scope) {
    struct profile *profiles = tally->derivation->by_scope;
    credit_lineless_functions(tally);
    vec_each (branch, &tally->branches)
        list_branch(tally, branch);
    vec_free(&tally->branches);
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->lines, entry));) {
        const struct line_tally *line = entry->pointer;
        profile_put(&profiles[line->in_scope], RECORD_LINE, &line->line);
        by_scope[line->in_scope].lines_hit += line->line.count > 0;
        by_scope[line->in_scope].lines_total += line->line.is_counted;
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->functions, entry));) {
        struct source_function_record *function = entry->pointer;
        function->entries = max_u64(function->entries, function->ran);
        bool is_file_in_scope =
            scoping_counts(&tally->derivation->scoping, tally->image, function->file);
        profile_put(&profiles[is_file_in_scope], RECORD_SOURCE_FUNCTION, function);
        by_scope[function->in_scope].functions_hit += function->ran;
        by_scope[function->in_scope].functions_total++;
    }
    table_free_pointers(&tally->lines);
    table_free_pointers(&tally->functions);
}
