/* Coverage of the files in scope, as Cobertura's XML. A folder is a package, and a file a class. */
#include "pipeline/base/file.h"
#include "stages/report/exports/checkout.h"
#include "stages/report/exports/lcov.h"
#include "stages/report/exports/needs_trace.h"
#include "stages/report/render/template.h"
#include "stages/report/render/view.h"

#include <inttypes.h>
#include <stdio.h>

enum { RATE_SCALE = 10000, GITLAB_MOST_BYTES = 10 << 20 };

struct figures {
    uint64_t lines_hit, lines, outcomes_hit, outcomes;
};

struct listed_file {
    const char *path;
    const char *name, *folder; /* relative to the checkout, unless it is outside */
    bool is_outside;
};

static void figures_add(struct figures *sum, struct figures part) {
    *sum = (struct figures){sum->lines_hit + part.lines_hit, sum->lines + part.lines,
                            sum->outcomes_hit + part.outcomes_hit, sum->outcomes + part.outcomes};
}

/* Rounded down, so that only all is 1. Readers take nothing to cover as all covered. */
static void add_rate(cJSON *node, const char *key, uint64_t hit, uint64_t total) {
    uint64_t rate = total ? hit * RATE_SCALE / total : RATE_SCALE;
    view_format(node, key, "%" PRIu64 ".%04" PRIu64, rate / RATE_SCALE, rate % RATE_SCALE);
}

static void add_rates(cJSON *node, struct figures figures) {
    add_rate(node, "line_rate", figures.lines_hit, figures.lines);
    add_rate(node, "branch_rate", figures.outcomes_hit, figures.outcomes);
}

/* Jenkins reads a count that does not fit in 31 bits as 0. */
static void add_hits(cJSON *node, uint64_t count) {
    view_number(node, "hits", min_u64(count, INT32_MAX));
}

static struct figures describe_line(const struct listed_line *line, cJSON *row) {
    struct verdict_counts outcomes = {0};
    vec_each (outcome, &line->outcomes)
        verdict_count(&outcomes, outcome->count, false);
    view_number(row, "number", line->number);
    add_hits(row, line->count);
    if (outcomes.total)
        view_number(view_ratio(row, "outcomes", outcomes.hit, outcomes.total), "percent",
                    100 * outcomes.hit / outcomes.total);
    return (struct figures){line->count > 0, 1, outcomes.hit, outcomes.total};
}

/* A method is given as its first line, with the times that it was entered. */
static void describe_method(const struct listed_function *listed, cJSON *method) {
    const struct source_function_record *function = listed->is;
    view_text(method, "name", function->name);
    view_text(method, "signature", function->origin != function->name ? function->origin : NULL);
    view_number(method, "number", listed->line ? listed->line : max_u64(function->line, 1));
    add_hits(method, lcov_entries(function));
    add_rates(method, (struct figures){function->ran, 1});
}

static struct figures describe_class(const struct profile *profile, const struct listed_file *file,
                                     cJSON *class) {
    struct figures figures = {0};
    struct listed_source source = lcov_list_source(profile, file->path);
    view_text(class, "name", path_basename(file->path));
    view_text(class, "filename", file->name);
    cJSON *methods = view_array(class, "methods"), *rows = view_array(class, "lines");
    vec_each (function, &source.functions)
        describe_method(function, view_object(methods, NULL));
    vec_each (line, &source.lines)
        figures_add(&figures, describe_line(line, view_object(rows, NULL)));
    add_rates(class, figures);
    lcov_free_source(&source);
    return figures;
}

/* Outside files come last: GitLab adds the lines of a file that it does not know to the next. */
static int compare_files(const void *left_item, const void *right_item) {
    const struct listed_file *left = left_item, *right = right_item;
    int order = left->is_outside - right->is_outside;
    order = order ? order : strcmp(path_directory(left->path), path_directory(right->path));
    return order ? order : strcmp(left->path, right->path);
}

static struct figures describe_packages(const struct profile *profile, const struct words *paths,
                                        cJSON *document) {
    const char *root = checkout_find(paths);
    size_t size = strlen(root);
    view_format(document, "source", "%.*s", size > 1 ? (int)size - 1 : 1, size ? root : ".");
    VEC(struct listed_file) files = {0};
    vec_each (path, paths) {
        bool is_outside = size ? !string_starts_with(*path, root) : **path == '/';
        const char *name = is_outside ? *path : *path + size;
        vec_push(&files, (struct listed_file){*path, name, path_directory(name), is_outside});
    }
    vec_sort(&files, compare_files);
    struct figures total = {0};
    cJSON *packages = view_array(document, "packages");
    for (size_t i = 0; i < files.count;) {
        const char *folder = files.items[i].folder;
        struct figures figures = {0};
        cJSON *package = view_object(packages, NULL), *classes = view_array(package, "classes");
        view_text(package, "name", folder);
        for (; i < files.count && files.items[i].folder == folder; i++)
            figures_add(&figures,
                        describe_class(profile, &files.items[i], view_object(classes, NULL)));
        add_rates(package, figures);
        figures_add(&total, figures);
    }
    vec_free(&files);
    return total;
}

static cJSON *describe_document(const struct profile *profile) {
    struct words paths = {0};
    struct coverage_slice all = profile_match(profile, coverage, 1, LEVEL_FILE);
    slice_each (file, all)
        if (file->in_scope && file->lines_total)
            vec_push(&paths, file->file);
    cJSON *document = view_object(NULL, NULL);
    struct figures total = describe_packages(profile, &paths, document);
    vec_free(&paths);
    add_rates(document, total);
    view_ratio(document, "line_total", total.lines_hit, total.lines);
    view_ratio(document, "outcome_total", total.outcomes_hit, total.outcomes);
    view_text(document, "version", TRACEMILL_VERSION);
    return document;
}

/* A document that is too large for GitLab does without what is optional. */
static bool render(struct exporting *exporting, struct templates *templates, cJSON *document,
                   struct error *error) {
    const char *name = "cobertura/coverage.xml";
    const cJSON *scopes[] = {document, NULL};
    struct text *out = &exporting->out->text;
    size_t start = out->size;
    if (!template_render(templates, name, scopes, out, error))
        return false;
    if (out->size - start <= GITLAB_MOST_BYTES)
        return true;
    out->size = start;
    view_flag(document, "is_brief", true);
    if (!template_render(templates, name, scopes, out, error))
        return false;
    if (!exporting->options->quiet)
        (void)fputs(out->size - start <= GITLAB_MOST_BYTES
                        ? "tracemill: note: the methods are left out, to stay within the 10 MiB "
                          "that GitLab reads\n"
                        : "tracemill: warning: even without methods this is over the 10 MiB that "
                          "GitLab reads; export it in parts with --include\n",
                    stderr);
    return true;
}

static bool write_document(struct exporting *exporting, struct error *error) {
    if (!export_needs_trace(exporting->profile, error))
        return false;
    const struct coverage_record *total =
        profile_find(exporting->profile, coverage, 1, LEVEL_TOTAL);
    if (!total || !total->lines_total) /* which readers would show as fully covered */
        return fail(error, "no source line is in scope; build with -g, supply the images with "
                           "--symfs, and check --include and --exclude");
    struct templates templates = {0};
    templates_set_folders(&templates, exporting->options->templates);
    cJSON *document = describe_document(exporting->profile);
    bool ok = render(exporting, &templates, document, error);
    view_release(document);
    templates_free(&templates);
    return ok;
}

const struct exporter cobertura_exporter = {.finish = write_document};
