#include "stages/report/html/report.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/compare/nightly.h"
#include "stages/report/html/pages.h"
#include "stages/report/model/facts.h"

#include <unistd.h>

enum { SUMMARY_FORMAT = 1 };

static bool render(struct report *report, const char *template_name, const cJSON *page,
                   struct text *out) {
    const cJSON *roots[] = {page, report->view, report->summary, NULL};
    return template_render(&report->templates, template_name, roots, out, report->error);
}

bool report_write_page(struct report *report, const char *template_name, const char *path,
                       cJSON *page) {
    static struct text text; /* kept, since fresh memory for each page is slow */
    text.size = 0;
    view_verbatim(page, "root", strchr(path, '/') ? "../" : "");
    bool ok = render(report, template_name, page, &text) &&
              folder_write(report->folder, path, text_bytes(&text), report->error);
    view_release(page);
    return ok;
}

static void find_templates(struct report *report) {
    if (report->options->templates)
        vec_push(&report->templates.folders, report->options->templates);
    vec_push(&report->templates.folders,
             intern_format("%s/../share/tracemill/templates", path_of_programs()));
    for (const struct topic *const *topic = topics; *topic; topic++)
        vec_push(&report->templates.topics, (*topic)->name);
}

static int compare_findings(const void *left_item, const void *right_item) {
    const struct finding *left = left_item, *right = right_item;
    return left->urgency != right->urgency ? left->urgency > right->urgency ? -1 : 1
                                           : strcmp(left->title, right->title);
}

static void describe_findings(struct report *report) {
    vec_sort(&report->findings, compare_findings);
    cJSON *findings = view_array(report->summary, "findings");
    vec_each (finding, &report->findings) {
        cJSON *item = view_object(findings, NULL);
        view_text(item, "kind", finding->kind);
        view_text(item, "title", finding->title);
        view_text(item, "evidence", finding->evidence);
        view_text(item, "link", finding->link);
    }
}

static bool describe(struct report *report) {
    cJSON *summary = report->summary;
    view_number(summary, "format", SUMMARY_FORMAT);
    view_text(summary, "verdict",
              facts_have_problem(report->profile, SEVERITY_LOSS) ? "partial" : "complete");
    cJSON *exit_code = view_number(summary, "exit_code", 0);
    view_text(summary, "tracemill", TRACEMILL_VERSION);
    topics_call(weigh, report);
    catalog_settle(&report->catalog);
    cJSON *tables = view_object(NULL, NULL);
    tables_describe(report, tables);
    nightly_prepare(report);
    for (const struct topic *const *topic = topics; *topic; topic++)
        if ((*topic)->describe && !(*topic)->describe(report))
            return false;
    describe_findings(report);
    for (const cJSON *table = tables->child; table; table = table->next)
        view_alias(summary, table->string, table);
    exit_code->valuestring = view_number(NULL, NULL, report->exit_code)->valuestring;
    exit_code->valuedouble = report->exit_code;
    return true;
}

static bool write_profile(struct report *report) {
    const char *name = "profile.tmr";
    int descriptor = folder_create(report->folder, name, report->error);
    if (descriptor < 0)
        return false;
    struct writer *writer = writer_new(descriptor, name);
    writer_emit(writer, part, STAGE_AGGREGATE);
    profile_write(report->profile, writer);
    bool ok = writer_finish(writer, report->error);
    return close(descriptor) == 0 ? ok : folder_cannot_write(report->folder, name, report->error);
}

static bool write_json(struct report *report) {
    char *json = cJSON_Print(report->summary);
    if (!json)
        return fail(report->error, "summary.json: out of memory; narrow the report with --include");
    size_t size = strlen(json);
    json[size] = '\n';
    bool ok = folder_write(report->folder, "summary.json",
                           (struct bytes){(uint8_t *)json, size + 1}, report->error);
    cJSON_free(json);
    return ok;
}

static bool write_topics(struct report *report) {
    for (const struct topic *const *topic = topics; *topic; topic++)
        if ((*topic)->write && !(*topic)->write(report))
            return false;
    return true;
}

/* The index and the summaries come last: they need the plots, and they lead to all the rest. */
static bool write_files(struct report *report, struct text *summary_text) {
    if (!plots_start(&report->plots, &report->templates, report->error) || !write_profile(report) ||
        !pages_write(report) || !write_topics(report) ||
        !plots_finish(&report->plots, report->folder, view_object(report->view, "plots"),
                      report->error))
        return false;
    topics_call(plots_drawn, report);
    view_text(report->summary, "plots_missing", report->plots.failure);
    return report_write_page(report, "index.html", "index.html", view_object(NULL, NULL)) &&
           render(report, "summary.txt", report->view, summary_text) &&
           folder_write(report->folder, "summary.txt", text_bytes(summary_text), report->error) &&
           write_json(report);
}

static void print_summary(const struct report *report, const char *path, struct text *text) {
    text_add(text, "\nReport: ");
    text_add_printable(
        text, intern_format("%s%sindex.html", path, string_ends_with(path, "/") ? "" : "/"));
    text_add_char(text, '\n');
    if (!report->options->quiet)
        (void)file_write_all(STDOUT_FILENO, text->data, text->size); /* the report stands anyway */
}

enum exit_code report_write(const struct profile *profile, const struct options *options,
                            enum exit_code exit_code, struct error *error) {
    const char *path = options->output ? options->output : "report";
    if (string_equals(path, "-")) {
        error_format(error, "a report is a folder; name one with -o, or use `tracemill export`");
        return EXIT_USAGE;
    }
    struct report report = {options,
                            profile,
                            .summary = view_object(NULL, NULL),
                            .view = view_object(NULL, NULL),
                            .exit_code = exit_code,
                            .error = error};
    if (!nightly_open(&report)) {
        nightly_close(&report);
        return EXIT_USAGE;
    }
    catalog_init(&report.catalog, profile);
    find_templates(&report);
    struct text summary_text = {0};
    bool ok = describe(&report) && (report.folder = folder_open(path, error)) &&
              write_files(&report, &summary_text) && folder_publish(report.folder, error) &&
              nightly_finish(&report);
    nightly_close(&report);
    plots_free(&report.plots);
    folder_close(report.folder);
    if (ok)
        print_summary(&report, path, &summary_text);
    text_free(&summary_text);
    templates_free(&report.templates);
    vec_free(&report.findings);
    catalog_free(&report.catalog);
    return ok ? report.exit_code : EXIT_FAILED;
}
