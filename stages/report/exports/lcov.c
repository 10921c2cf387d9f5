/* Coverage of the files in scope, as lcov's tracefile. */
#include "stages/report/exports/lcov.h"

#include "pipeline/analysis/run_index.h"
#include "pipeline/base/intern.h"
#include "stages/report/exports/needs_trace.h"

#include <ctype.h>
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

static void place_functions(struct listed_source *source) {
    struct starts starts = find_starts(source);
    vec_sort(&source->functions, compare_origins);
    vec_each (function, &source->functions)
        function->line = start_for(&starts, function);
    vec_free(&starts);
}

/* One record of the tracefile. */
struct section {
    const char *file;
    const struct listed_source *source;
    const struct suite *suite; /* NULL for the counts of all runs; else 1 for what `run` hit */
    size_t run;
};

static void write_functions(struct text *out, struct section of) {
    vec_each (function, &of.source->functions)
        if (function->line)
            write_function(out, "FN", function->line, function->is);
    struct verdict_counts counts = {0};
    vec_each (function, &of.source->functions) {
        if (!function->line)
            continue;
        uint64_t entries = of.suite
                               ? run_set_has(suite_runs_of_function(of.suite, function->is), of.run)
                               : lcov_entries(function->is);
        write_function(out, "FNDA", entries, function->is);
        verdict_count(&counts, entries, false);
    }
    write_counts(out, "FN", counts);
}

static struct bytes runs_of_line(struct section of, const struct listed_line *line) {
    return suite_runs_of_line(of.suite,
                              &(struct line_record){of.file, line->number, .count = line->count});
}

static uint64_t count_of(struct section of, const struct listed_line *line) {
    return of.suite ? line->count && run_set_has(runs_of_line(of, line), of.run) : line->count;
}

static void write_branches(struct text *out, struct section of) {
    struct verdict_counts counts = {0};
    vec_each (line, &of.source->lines) {
        unsigned number = 0;
        vec_each (outcome, &line->outcomes) {
            uint64_t count = of.suite
                                 ? run_set_has(suite_runs_of_outcome(of.suite, outcome), of.run)
                                 : outcome->count;
            text_format(out, "BRDA:%" PRIu64 ",0,%u,", line->number, number++);
            if (count || count_of(of, line))
                text_add_decimal(out, count);
            else
                text_add_char(out, '-');
            text_add_char(out, '\n');
            verdict_count(&counts, count, false);
        }
    }
    write_counts(out, "BR", counts);
}

static void write_lines(struct text *out, struct section of) {
    struct verdict_counts counts = {0};
    vec_each (line, &of.source->lines) {
        uint64_t count = count_of(of, line);
        text_add(out, "DA:");
        text_add_decimal(out, line->number);
        text_add_char(out, ',');
        text_add_decimal(out, count);
        text_add_char(out, '\n');
        verdict_count(&counts, count, false);
    }
    write_counts(out, "L", counts);
}

static void write_section(struct text *out, const char *test, struct section of) {
    text_format(out, "TN:%s\nSF:", test);
    text_add_printable(out, of.file);
    text_add_char(out, '\n');
    write_functions(out, of);
    write_branches(out, of);
    write_lines(out, of);
    text_add(out, "end_of_record\n");
}

/* lcov takes only letters, digits and underscores. Names that would then be one stay apart. */
static struct words name_tests(const struct runs *runs) {
    struct words names = {0};
    struct table uses = {0};
    vec_each (run, runs) {
        struct text word = {0};
        for (const char *at = run->name; *at; at++)
            text_add_char(&word, isalnum((uint8_t)*at) ? *at : '_');
        const char *name = intern(text_string(&word));
        for (uint64_t times; (times = table_at(&uses, table_key(name), 0)->number++);)
            name = intern_format("%s_%" PRIu64, name, times + 1);
        vec_push(&names, name);
        text_free(&word);
    }
    table_free(&uses);
    return names;
}

/* A section for each run that hit the file. False if none did. */
static bool write_runs(struct sink *out, const struct words *tests, struct section of) {
    uint8_t *bits = memory_zeroed(1, of.suite->set_size + 1);
    vec_each (line, &of.source->lines)
        run_set_join(bits, bytes_slice(runs_of_line(of, line), 0, of.suite->set_size));
    bool has_any = false;
    run_set_each(run, ((struct bytes){bits, of.suite->set_size}), tests->count) {
        of.run = run;
        has_any = true;
        if (sink_drain(out))
            write_section(&out->text, tests->items[run], of);
    }
    free(bits);
    return has_any;
}

static bool write_files(struct exporting *exporting, struct error *error) {
    const struct profile *profile = exporting->profile;
    if (!export_needs_trace(profile, error))
        return false;
    struct suite suite = {0};
    if (exporting->options->per_run)
        suite_open(&suite, profile);
    struct words tests = name_tests(&suite.runs);
    struct coverage_slice files = profile_match(profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files) {
        if (!file->in_scope || !file->lines_total || !sink_drain(exporting->out))
            continue;
        struct listed_source source = lcov_list_source(profile, file->file);
        place_functions(&source);
        if (!tests.count ||
            !write_runs(exporting->out, &tests, (struct section){file->file, &source, &suite}))
            write_section(&exporting->out->text, "", (struct section){file->file, &source});
        lcov_free_source(&source);
    }
    vec_free(&tests);
    suite_free(&suite);
    return true;
}

const struct exporter lcov_exporter = {.finish = write_files};
