/* Coverage of the files in scope, as lcov's tracefile. */
#include "stages/report/exports/lcov.h"

#include "stages/report/exports/needs_trace.h"

#include <inttypes.h>

static void write_counts(struct text *out, const char *prefix, struct verdict_counts counts) {
    text_format(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", prefix, counts.total, prefix,
                counts.hit);
}

/* genhtml 2 takes all functions that start on one line for one, which ends where the next starts.
 * It demands a DA record for that line, and that the function ran just if one of its lines did. */
struct start {
    uint64_t line;
    bool ran;
};

struct starts {
    struct start *items;
    size_t count, capacity;
};

static bool has_run_line(const struct listed_source *source, uint64_t first, uint64_t end) {
    for (size_t i = vec_rank(&source->lines, number, first - 1);
         i < source->lines.count && source->lines.items[i].number < end; i++)
        if (source->lines.items[i].count)
            return true;
    return false;
}

/* The functions' own first lines, less those that would break that rule. */
static struct starts find_starts(const struct listed_source *source) {
    struct starts own = {0}, kept = {0};
    vec_each (function, &source->functions) {
        if (function->line && (!own.count || vec_last(&own)->line != function->line))
            vec_push(&own, (struct start){function->line});
        if (function->line)
            vec_last(&own)->ran |= function->is->ran != 0;
    }
    vec_each (start, &own) {
        bool ran =
            has_run_line(source, start->line, start < vec_last(&own) ? start[1].line : UINT64_MAX);
        if (ran == start->ran)
            vec_push(&kept, *start);
        /* As after a lambda that never ran: the lines must fall to a function that did. */
        while (ran && kept.count && !vec_last(&kept)->ran)
            kept.count--;
    }
    vec_free(&own);
    return kept;
}

/* Its own, or else the nearest that can take it in. 0 if there is none. */
static uint64_t start_for(const struct starts *starts, const struct listed_function *function) {
    size_t rank = vec_rank(starts, line, function->line ? function->line : function->is->line);
    for (size_t i = starts->count ? rank : 0; i--;)
        if (starts->items[i].ran || !function->is->ran)
            return starts->items[i].line;
    for (size_t i = rank; i < starts->count; i++)
        if (starts->items[i].ran || !function->is->ran)
            return starts->items[i].line;
    return 0;
}

/* lcov ends a name at a comma. */
static void write_function(struct text *out, const char *tag, uint64_t number,
                           const struct source_function_record *function) {
    text_format(out, "%s:%" PRIu64 ",", tag, number);
    size_t start = out->size;
    text_add_printable(out, *function->origin ? function->origin : function->name);
    for (size_t i = start; i < out->size; i++)
        if (out->data[i] == ',')
            out->data[i] = ';';
    text_add_char(out, '\n');
}

static int compare_origins(const void *left, const void *right) {
    return strcmp(((const struct listed_function *)left)->is->origin,
                  ((const struct listed_function *)right)->is->origin);
}

static void write_functions(struct text *out, struct listed_source *source) {
    struct starts starts = find_starts(source);
    vec_sort(&source->functions, compare_origins);
    vec_each (function, &source->functions) {
        function->line = start_for(&starts, function);
        if (function->line)
            write_function(out, "FN", function->line, function->is);
    }
    struct verdict_counts counts = {0};
    vec_each (function, &source->functions)
        if (function->line) {
            write_function(out, "FNDA", lcov_entries(function->is), function->is);
            verdict_count(&counts, function->is->ran, false);
        }
    write_counts(out, "FN", counts);
    vec_free(&starts);
}

static void write_branches(struct text *out, const struct listed_source *source) {
    struct verdict_counts counts = {0};
    vec_each (line, &source->lines) {
        unsigned number = 0;
        vec_each (count, &line->outcomes) {
            text_format(out, "BRDA:%" PRIu64 ",0,%u,", line->number, number++);
            if (line->count)
                text_add_decimal(out, *count);
            else
                text_add_char(out, '-');
            text_add_char(out, '\n');
            verdict_count(&counts, *count, false);
        }
    }
    write_counts(out, "BR", counts);
}

static void write_lines(struct text *out, const struct listed_source *source) {
    struct verdict_counts counts = {0};
    vec_each (line, &source->lines) {
        text_add(out, "DA:");
        text_add_decimal(out, line->number);
        text_add_char(out, ',');
        text_add_decimal(out, line->count);
        text_add_char(out, '\n');
        verdict_count(&counts, line->count, false);
    }
    write_counts(out, "L", counts);
}

static bool write_files(struct exporting *exporting, struct error *error) {
    const struct profile *profile = exporting->profile;
    if (!export_needs_trace(profile, error))
        return false;
    struct text *out = &exporting->out->text;
    struct coverage_slice files = profile_match(profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files) {
        if (!file->in_scope || !file->lines_total || !sink_drain(exporting->out))
            continue;
        struct listed_source source = lcov_list_source(profile, file->file);
        text_add(out, "TN:\nSF:");
        text_add_printable(out, file->file);
        text_add_char(out, '\n');
        write_functions(out, &source);
        write_branches(out, &source);
        write_lines(out, &source);
        text_add(out, "end_of_record\n");
        lcov_free_source(&source);
    }
    return true;
}

const struct exporter lcov_exporter = {.finish = write_files};
