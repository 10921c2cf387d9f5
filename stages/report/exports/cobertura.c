/* Coverage of the files in scope, as Cobertura's XML. A folder is a package, and a file a class. */
#include "pipeline/base/file.h"
#include "stages/report/exports/lcov.h"
#include "stages/report/exports/needs_trace.h"
#include "stages/report/render/template.h"
#include "stages/report/render/view.h"

#include <inttypes.h>

enum { RATE_SCALE = 10000 };

struct figures {
    uint64_t lines_hit, lines, outcomes_hit, outcomes;
};

struct listed_file {
    const char *folder, *path;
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

static struct figures describe_line(const struct profile *profile, const struct line_record *line,
                                    cJSON *row) {
    struct figures figures = {line->count > 0, 1};
    struct line_branch_slice branches =
        profile_match(profile, line_branch, 2, line->file, line->line);
    slice_each (branch, branches) {
        if (!lcov_lists_branch(line, branch))
            continue;
        figures.outcomes_hit += (uint64_t)((branch->taken > 0) + (branch->not_taken > 0));
        figures.outcomes += 2;
    }
    view_number(row, "number", line->line);
    view_number(row, "hits", line->count);
    if (figures.outcomes)
        view_number(view_ratio(row, "outcomes", figures.outcomes_hit, figures.outcomes), "percent",
                    100 * figures.outcomes_hit / figures.outcomes);
    return figures;
}

/* A method is given as its first line, with the times that it was entered. */
static void describe_methods(const struct profile *profile, const char *path, cJSON *methods) {
    struct source_function_slice functions = profile_match(profile, source_function, 1, path);
    slice_each (function, functions) {
        if (!function->in_scope)
            continue;
        cJSON *method = view_object(methods, NULL);
        view_text(method, "name", function->name);
        view_text(method, "signature",
                  function->origin != function->name ? function->origin : NULL);
        view_number(method, "number", max_u64(function->line, 1));
        view_number(method, "hits", function->entries);
        add_rates(method, (struct figures){function->ran, 1});
    }
}

static struct figures describe_class(const struct profile *profile, const char *path, size_t root,
                                     cJSON *class) {
    struct figures figures = {0};
    view_text(class, "name", path_basename(path));
    view_text(class, "filename", path + root);
    describe_methods(profile, path, view_array(class, "methods"));
    cJSON *rows = view_array(class, "lines");
    struct line_slice lines = profile_match(profile, line, 1, path);
    slice_each (line, lines)
        if (line->is_counted)
            figures_add(&figures, describe_line(profile, line, view_object(rows, NULL)));
    add_rates(class, figures);
    return figures;
}

static int compare_files(const void *left_item, const void *right_item) {
    const struct listed_file *left = left_item, *right = right_item;
    int order = strcmp(left->folder, right->folder);
    return order ? order : strcmp(left->path, right->path);
}

/* The size of the folder that holds them all, with its slash. */
static size_t find_root(const struct listed_file *files, size_t count) {
    const char *model = files->path;
    size_t root = (size_t)(path_basename(model) - model);
    for (size_t i = 1; i < count; i++)
        while (root && (model[root - 1] != '/' || strncmp(model, files[i].path, root) != 0))
            root--;
    return root;
}

static struct figures describe_packages(const struct profile *profile,
                                        const struct listed_file *files, size_t count,
                                        cJSON *document) {
    struct figures total = {0};
    size_t root = find_root(files, count);
    view_format(document, "source", "%.*s", root > 1 ? (int)root - 1 : 1, root ? files->path : ".");
    cJSON *packages = view_array(document, "packages");
    for (size_t i = 0; i < count;) {
        const struct listed_file *first = &files[i];
        struct figures figures = {0};
        cJSON *package = view_object(packages, NULL), *classes = view_array(package, "classes");
        view_text(package, "name", path_directory(first->path + root));
        for (; i < count && files[i].folder == first->folder; i++)
            figures_add(&figures,
                        describe_class(profile, files[i].path, root, view_object(classes, NULL)));
        add_rates(package, figures);
        figures_add(&total, figures);
    }
    return total;
}

static cJSON *describe_document(const struct profile *profile) {
    VEC(struct listed_file) files = {0};
    struct coverage_slice all = profile_match(profile, coverage, 1, LEVEL_FILE);
    slice_each (file, all)
        if (file->in_scope && file->lines_total)
            vec_push(&files, (struct listed_file){path_directory(file->file), file->file});
    vec_sort(&files, compare_files);
    cJSON *document = view_object(NULL, NULL);
    struct figures total = files.count
                               ? describe_packages(profile, files.items, files.count, document)
                               : (struct figures){0};
    vec_free(&files);
    add_rates(document, total);
    view_ratio(document, "line_total", total.lines_hit, total.lines);
    view_ratio(document, "outcome_total", total.outcomes_hit, total.outcomes);
    view_text(document, "version", TRACEMILL_VERSION);
    return document;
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
    bool ok = template_render(&templates, "cobertura/coverage.xml",
                              (const cJSON *[]){document, NULL}, &exporting->out->text, error);
    view_release(document);
    templates_free(&templates);
    return ok;
}

const struct exporter cobertura_exporter = {.finish = write_document};
