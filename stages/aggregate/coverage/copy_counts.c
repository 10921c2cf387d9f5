#include "stages/aggregate/coverage/copy_counts.h"

struct latest_copy {
    const char *file;
    uint64_t line;
    uint64_t copy; /* a hash of the calls that lead to it */
};

void copy_counts_pass(struct copy_counts *counts, const struct inlined_record *stretch) {
    size_t depth = min_u64(max_u64(stretch->depth, 1), DEEPEST_COPY - 1);
    uint64_t copy = table_hash(table_hash(counts->copy_at_depth[depth - 1], stretch->call_line),
                               stretch->call_column + 1);
    counts->copy_at_depth[depth] = copy;
    vec_each (latest, &counts->latest)
        if (latest->line == stretch->line && latest->file == stretch->file) {
            latest->copy = copy;
            return;
        }
    vec_push(&counts->latest, (struct latest_copy){stretch->file, stretch->line, copy});
}

/* An empty row often lies just outside the stretches of its copy, so it goes by its line. */
static uint64_t copy_of(const struct copy_counts *counts, const struct line_record *line) {
    const struct function_record *own = counts->function;
    uint64_t start = own->file == line->file && own->line <= line->line ? own->line : 0, copy = 0;
    vec_each (latest, &counts->latest)
        if (latest->file == line->file && latest->line > start && latest->line <= line->line) {
            start = latest->line;
            copy = latest->copy;
        }
    return copy;
}

void copy_counts_add(struct copy_counts *counts, struct line_record *line, uint64_t count) {
    struct table_entry *highest =
        table_at(&counts->highest, table_key(line), copy_of(counts, line));
    if (count > highest->number) {
        line->count += count - highest->number;
        highest->number = count;
    }
}

void copy_counts_free(struct copy_counts *counts) {
    vec_free(&counts->latest);
    table_free(&counts->highest);
}
