#include "stages/aggregate/coverage/source_tally.h"

#include "pipeline/analysis/lookup.h"

enum { BLOCK_LINES = 1024 };

struct numbered_line {
    uint64_t number;
    struct line_tally *line;
};

struct file_tally {
    const char *path;
    bool in_scope;
    VEC(struct numbered_line) lines;
};

static struct file_tally *file_of(struct source_tally *tally, const char *path) {
    struct table_entry *entry = table_at(&tally->files_by_path, table_key(path), 0);
    if (!entry->pointer) {
        struct file_tally file = {path,
                                  scoping_counts(&tally->derivation->scoping, tally->image, path)};
        entry->pointer = memory_copy(&file, sizeof file);
        vec_push(&tally->files, entry->pointer);
    }
    return entry->pointer;
}

struct line_tally *source_tally_line(struct source_tally *tally, const char *path,
                                     uint64_t number) {
    size_t slot = tally->lines.count % BLOCK_LINES;
    struct table_entry *entry = table_at(&tally->lines, table_key(path), number);
    if (entry->pointer)
        return entry->pointer;
    if (!slot)
        vec_push(&tally->blocks, memory_resize(NULL, BLOCK_LINES, sizeof(struct line_tally)));
    struct line_tally *line = *vec_last(&tally->blocks) + slot;
    struct file_tally *file = file_of(tally, path);
    *line = (struct line_tally){{path, number}, file->in_scope};
    if (file->in_scope) {
        const struct file_exclusions *comments =
            exclusions_of(&tally->derivation->exclusions, path);
        line->is_excluded = address_set_has(&comments->lines, number);
        line->has_branches_excluded =
            line->is_excluded || address_set_has(&comments->branches, number);
    }
    vec_push(&file->lines, (struct numbered_line){number, line});
    return entry->pointer = line;
}

bool source_tally_counts(struct source_tally *tally, const char *file, uint64_t line) {
    return file_of(tally, file)->in_scope &&
           !address_set_has(&exclusions_of(&tally->derivation->exclusions, file)->lines, line);
}

void source_tally_copy(struct source_tally *tally, struct source_function_record copy) {
    struct table_entry *entry =
        table_at(&tally->functions, table_key(copy.file), table_key(copy.origin));
    struct source_function_record *function = entry->pointer;
    if (!function) {
        copy.name = lookup_source_name(copy.name, copy.origin);
        copy.in_scope = source_tally_counts(tally, copy.file, copy.line);
        entry->pointer = memory_copy(&copy, sizeof copy);
        return;
    }
    /* A symbol has the fuller name of a local C++ function. */
    if (copy.out_of_line_copies && !function->out_of_line_copies) {
        function->name = lookup_source_name(copy.name, copy.origin);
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
    vec_each (file, &tally->files)
        vec_each (item, &(*file)->lines) {
            struct line_tally *line = item->line;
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

static void list_branch(struct placed_branch *branch) {
    struct line_tally *line = branch->own;
    bool ran = branch->outcomes.taken || branch->outcomes.not_taken;
    if (branch->follows && !(line && (ran ? line->line.count : line->line.is_counted)))
        line = branch->follows;
    if (!line)
        return;
    branch->next = line->branches;
    line->branches = branch;
}

static void write_line(struct source_tally *tally, const struct line_tally *line,
                       struct coverage_record *figures) {
    struct profile *profile = &tally->derivation->by_scope[line->in_scope];
    profile_put(profile, RECORD_LINE, &line->line);
    figures->lines_hit += line->line.count > 0;
    figures->lines_total += line->line.is_counted;
    for (const struct placed_branch *branch = line->branches; branch; branch = branch->next)
        profile_add(profile, line_branch, line->line.file, line->line.line, tally->image->image,
                    branch->outcomes.address, branch->outcomes.taken, branch->outcomes.not_taken);
}

static int compare_files(const void *left, const void *right) {
    return strcmp((*(struct file_tally *const *)left)->path,
                  (*(struct file_tally *const *)right)->path);
}

/* In the profile's own order, which spares it a slow sort by path. */
static void write_lines(struct source_tally *tally, struct coverage_record *by_scope) {
    for (size_t i = tally->branches.count; i-- > 0;)
        list_branch(&tally->branches.items[i]);
    vec_sort(&tally->files, compare_files);
    vec_each (file, &tally->files) {
        vec_sort(&(*file)->lines, compare_leading_u64);
        vec_each (item, &(*file)->lines)
            write_line(tally, item->line, &by_scope[(*file)->in_scope]);
        vec_free(&(*file)->lines);
    }
}

void source_tally_finish(struct source_tally *tally, struct coverage_record *by_scope) {
    struct profile *profiles = tally->derivation->by_scope;
    credit_lineless_functions(tally);
    write_lines(tally, by_scope);
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->functions, entry));) {
        struct source_function_record *function = entry->pointer;
        function->entries = max_u64(function->entries, function->ran);
        profile_put(&profiles[file_of(tally, function->file)->in_scope], RECORD_SOURCE_FUNCTION,
                    function);
        by_scope[function->in_scope].functions_hit += function->ran;
        by_scope[function->in_scope].functions_total++;
    }
    vec_each (block, &tally->blocks)
        free(*block);
    vec_free(&tally->blocks);
    vec_free(&tally->branches);
    vec_free(&tally->files);
    table_free(&tally->lines);
    table_free_pointers(&tally->files_by_path);
    table_free_pointers(&tally->functions);
}
