/* Coverage of the files in scope, as lcov's tracefile. */
#include "stages/report/exports/lcov.h"

#include "stages/report/exports/needs_trace.h"

#include <inttypes.h>

struct tally {
    uint64_t hit, total;
};

static void tally_add(struct tally *tally, bool is_hit) {
    tally->hit += is_hit;
    tally->total++;
}

static void write_tally(struct text *out, const char *prefix, struct tally tally) {
    text_format(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", prefix, tally.total, prefix, tally.hit);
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

static void write_functions(struct text *out, struct source_function_slice functions) {
    struct tally tally = {0};
    slice_each (function, functions)
        if (function->in_scope)
            write_function(out, "FN", max_u64(function->line, 1), function);
    slice_each (function, functions) {
        if (!function->in_scope)
            continue;
        write_function(out, "FNDA", function->ran ? max_u64(function->entries, 1) : 0, function);
        tally_add(&tally, function->ran);
    }
    write_tally(out, "FN", tally);
}

static void write_outcome(struct text *out, const struct line_record *line, unsigned number,
                          uint64_t count) {
    text_format(out, "BRDA:%" PRIu64 ",0,%u,", line->line, number);
    if (line->count)
        text_add_decimal(out, count);
    else
        text_add_char(out, '-');
    text_add_char(out, '\n');
}

static void write_branches(struct text *out, const struct profile *profile,
                           struct line_slice lines) {
    struct tally tally = {0};
    slice_each (line, lines) {
        if (!line->is_counted)
            continue;
        struct line_branch_slice branches =
            profile_match(profile, line_branch, 2, line->file, line->line);
        unsigned number = 0;
        slice_each (branch, branches) {
            if (!lcov_lists_branch(line, branch))
                continue;
            write_outcome(out, line, number++, branch->taken);
            write_outcome(out, line, number++, branch->not_taken);
            tally_add(&tally, branch->taken);
            tally_add(&tally, branch->not_taken);
        }
    }
    write_tally(out, "BR", tally);
}

static void write_lines(struct text *out, struct line_slice lines) {
    struct tally tally = {0};
    slice_each (line, lines) {
        if (!line->is_counted)
            continue;
        text_add(out, "DA:");
        text_add_decimal(out, line->line);
        text_add_char(out, ',');
        text_add_decimal(out, line->count);
        text_add_char(out, '\n');
        tally_add(&tally, line->count);
    }
    write_tally(out, "L", tally);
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
        struct line_slice lines = profile_match(profile, line, 1, file->file);
        text_add(out, "TN:\nSF:");
        text_add_printable(out, file->file);
        text_add_char(out, '\n');
        write_functions(out, profile_match(profile, source_function, 1, file->file));
        write_branches(out, profile, lines);
        write_lines(out, lines);
        text_add(out, "end_of_record\n");
    }
    return true;
}

const struct exporter lcov_exporter = {.finish = write_files};
