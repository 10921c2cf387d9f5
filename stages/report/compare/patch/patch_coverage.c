#include "stages/report/compare/patch/patch_coverage.h"

#include "pipeline/analysis/scope.h"
#include "pipeline/base/intern.h"
#include "stages/report/model/facts.h"

static void add_counts(struct verdict_counts *sum, struct verdict_counts part) {
    *sum = (struct verdict_counts){sum->hit + part.hit, sum->total + part.total,
                                   sum->unsure + part.unsure};
}

static void count_file(struct patch_coverage *patch, struct patch_file *file) {
    const struct file_subject *source = file->match.file;
    vec_each (added, &file->change->lines) {
        table_at(&patch->added_lines, table_key(source), added->number);
        add_counts(&file->branches, verdict_count_outcomes(verdict_outcomes_in(
                                        &source->outcomes, added->number, added->number + 1)));
        const struct line_record *line = catalog_line_at(source, added->number);
        enum line_state state = line ? verdict_of_line(line) : LINE_NO_STATEMENT;
        if (state == LINE_NO_STATEMENT || state == LINE_NOT_TRACED)
            continue;
        verdict_count(&file->lines, state == LINE_RAN, state == LINE_UNSURE);
        if (state != LINE_RAN)
            vec_push(&file->doubtful, line);
    }
    add_counts(&patch->lines, file->lines);
    add_counts(&patch->branches, file->branches);
}

/* The folder that the patch's paths start from, as far as a matched file shows it. */
static const char *root_of(const struct patch_coverage *patch) {
    vec_each (file, &patch->files) {
        const char *source = file->match.file ? file->match.file->is.name : "";
        if (string_ends_with(source, intern_format("/%s", file->change->path)))
            return intern_format("%.*s", (int)(strlen(source) - strlen(file->change->path)),
                                 source);
    }
    return "/";
}

static bool names_a_source(const struct profile *profile, const struct words *globs) {
    struct coverage_slice files = profile_match(profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files)
        if (scope_globs_match(globs, file->file))
            return true;
    return false;
}

/* An --include that names only images says nothing of a file that is in none. */
static void find_uncovered(struct patch_coverage *patch, const struct profile *profile) {
    struct words includes = {0}, excludes = {0};
    profile_each (rule, profile, scope)
        vec_push(rule->is_exclusion ? &excludes : &includes, rule->pattern);
    bool includes_sources = names_a_source(profile, &includes);
    const char *root = root_of(patch);
    vec_each (file, &patch->files) {
        const char *path = file->change->path;
        if (file->match.file || !matching_is_compiled(path))
            continue;
        path = intern_format("%s%s", *path == '/' ? "" : root, path);
        file->is_out_of_scope = scope_globs_match(&excludes, path) ||
                                (includes_sources && !scope_globs_match(&includes, path));
        file->is_uncovered = !file->is_out_of_scope;
    }
    vec_free(&includes);
    vec_free(&excludes);
}

bool patch_coverage_read(struct patch_coverage *patch, const struct words *paths,
                         struct catalog *catalog, struct error *error) {
    vec_each (path, paths)
        if (!unified_diff_read(&patch->diff, *path, error))
            return false;
    if (!facts_have_trace(catalog->profile))
        return true;
    struct file_match *matches = matching_find(catalog, &patch->diff, SIDE_NEW);
    for (size_t i = 0; i < patch->diff.files.count; i++) {
        struct patch_file file = {&patch->diff.files.items[i], matches[i]};
        if (!file.change->lines.count)
            continue;
        file.counts = file.match.file && file.match.file->is.coverage->in_scope;
        file.is_out_of_scope = file.match.file && !file.counts;
        if (file.counts)
            count_file(patch, &file);
        vec_push(&patch->files, file);
    }
    free(matches);
    find_uncovered(patch, catalog->profile);
    return true;
}

const char *patch_file_remedy(const struct patch_file *file) {
    return file->match.is_ambiguous
               ? "Make the diff from a higher folder, so that its paths are longer"
               : "Add its program or object with --cover, or say with --exclude that it does not "
                 "count";
}

void patch_coverage_free(struct patch_coverage *patch) {
    vec_each (file, &patch->files)
        vec_free(&file->doubtful);
    vec_free(&patch->files);
    table_free(&patch->added_lines);
    unified_diff_free(&patch->diff);
}
