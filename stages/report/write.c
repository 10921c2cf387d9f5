#include "stages/report/write.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/html/budget.h"
#include "stages/report/html/links.h"
#include "stages/report/html/tables.h"
#include "stages/report/model/facts.h"
#include "stages/report/nightly/nightly.h"
#include "stages/report/topics/topics.h"

#include <errno.h>
#include <unistd.h>

enum { SUMMARY_FORMAT = 1 };

static void start_topics(struct report *report) {
    templates_set_folders(&report->templates, report->options->templates);
    for (const struct topic *const *topic = topics; *topic; topic++) {
        vec_push(&report->topics,
                 (struct active_topic){*topic, memory_zeroed(1, (*topic)->state_size + 1)});
        vec_push(&report->templates.topics, (*topic)->name);
    }
}

static void end_topics(struct report *report) {
    vec_each (topic, &report->topics) {
        if (topic->is->release)
            topic->is->release(topic->state);
        free(topic->state);
    }
    vec_free(&report->topics);
    templates_free(&report->templates);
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

/* Works out all that the topics will show. */
static bool judge(struct report *report, struct patch_coverage *patch, struct nightly *nightly,
                  enum exit_code *exit_code) {
    const struct options *options = report->options;
    topics_call(weigh, report);
    vec_each (glob, &options->functions)
        if (!catalog_ask_for(&report->catalog, *glob) && !options->quiet)
            fprintf(stderr, "tracemill: warning: --function '%s' matches no function\n", *glob);
    catalog_settle(&report->catalog);
    if (options->diffs.count &&
        !patch_coverage_read(patch, &options->diffs, &report->catalog, report->error))
        return false;
    report->patch = options->diffs.count ? patch : NULL;
    report->nightly = options_judge(options) ? nightly : NULL;
    if (report->nightly)
        *exit_code = nightly_judge(nightly, &report->catalog, report->patch, *exit_code);
    return true;
}

static bool describe(struct report *report, enum exit_code exit_code) {
    cJSON *summary = report->summary, *tables = view_object(NULL, NULL);
    view_number(summary, "format", SUMMARY_FORMAT);
    view_text(summary, "verdict",
              facts_have_problem(report->profile, SEVERITY_LOSS) ? "partial" : "complete");
    view_number(summary, "exit_code", exit_code);
    view_text(summary, "tracemill", TRACEMILL_VERSION);
    view_text(summary, "label", report->options->label);
    view_flag(report->view, "is_nightly", report->nightly);
    view_flag(report->view, "has_changes", report->nightly || report->patch);
    tables_describe(report, tables);
    vec_each (topic, &report->topics) {
        report->state = topic->state;
        if (topic->is->describe && !topic->is->describe(report))
            return false;
    }
    describe_findings(report);
    for (const cJSON *table = tables->child; table; table = table->next)
        view_alias(summary, table->string, table);
    return true;
}

static bool write_profile(const struct report *report, struct bytes stream) {
    struct error *error = report->error;
    if (stream.size)
        return folder_write(report->folder, PROFILE_NAME, stream, error);
    int descriptor = folder_create(report->folder, PROFILE_NAME, error);
    if (descriptor < 0)
        return false;
    struct writer *writer = writer_new(descriptor, PROFILE_NAME);
    writer_emit(writer, part, STAGE_AGGREGATE);
    profile_write(report->profile, writer);
    bool ok = writer_finish(writer, error);
    return close(descriptor) == 0 ? ok : folder_cannot_write(report->folder, PROFILE_NAME, error);
}

static bool write_json(struct report *report) {
    char *json = cJSON_PrintUnformatted(report->summary);
    if (!json)
        return fail(report->error, "summary.json: out of memory; narrow the report with --include");
    size_t size = strlen(json);
    json[size] = '\n';
    bool ok = folder_write(report->folder, "summary.json",
                           (struct bytes){(uint8_t *)json, size + 1}, report->error);
    cJSON_free(json);
    return ok;
}

static bool write_topics(struct report *report, bool is_last) {
    vec_each (topic, &report->topics) {
        report->state = topic->state;
        bool (*hook)(struct report *) = is_last ? topic->is->write_last : topic->is->write;
        if (hook && !hook(report))
            return false;
    }
    return true;
}

/* The index and the summaries come last: they need the plots, and they lead to all the rest. */
static bool write_readable_files(struct report *report, struct text *summary_text) {
    if (!write_topics(report, false) || !budget_spend(report) || !write_topics(report, true) ||
        !plots_finish(&report->plots, report->folder, view_object(report->view, "plots"),
                      report->error))
        return false;

    view_text(report->summary, "plots_missing", report->plots.failure);
    if (!report_write_page(report, "index.html", "index.html", view_object(NULL, NULL)) ||
        !links_write_pages(report))
        return false;
    links_mend_summary(report);
    return report_render(report, "summary.txt", report->view, summary_text) &&
           folder_write(report->folder, "summary.txt", text_bytes(summary_text), report->error) &&
           write_json(report);
}

static bool print_summary(const struct report *report, const char *path, struct text *text) {
    text_add(text, "\nReport: ");
    text_add_printable(
        text, intern_format("%s%sindex.html", path, string_ends_with(path, "/") ? "" : "/"));
    text_add_char(text, '\n');
    return report->options->quiet || file_write_all(STDOUT_FILENO, text->data, text->size) ||
           errno == EPIPE || errno == EBADF ||
           fail(report->error,
                "standard output: cannot write: %s; the report itself is whole, in %s",
                strerror(errno), path);
}

enum exit_code report_write(const struct profile *profile, struct bytes stream,
                            const struct options *options, enum exit_code exit_code,
                            struct error *error) {
    const char *path = options->output ? options->output : "report";
    if (string_equals(path, "-")) {
        error_format(error, "a report is a folder; name one with -o, or use `tracemill export`");
        return EXIT_USAGE;
    }
    struct nightly nightly = {0};
    if (!nightly_open(&nightly, options, path, error)) {
        nightly_close(&nightly);
        return EXIT_USAGE;
    }
    struct report report = {options, profile, .summary = view_object(NULL, NULL),
                            .view = view_object(NULL, NULL), .error = error};
    struct patch_coverage patch = {0};
    struct text summary_text = {0};
    catalog_init(&report.catalog, profile);
    start_topics(&report);
    bool ok = judge(&report, &patch, &nightly, &exit_code) && describe(&report, exit_code) &&
              (report.folder = folder_open(path, error)) &&
              nightly_keep_baseline(&nightly, report.folder, error) &&
              plots_start(&report.plots, &report.templates, error) &&
              write_profile(&report, stream) && write_readable_files(&report, &summary_text) &&
              folder_publish(report.folder, error) && nightly_finish(&nightly, error);
    nightly_close(&nightly);
    plots_free(&report.plots);
    folder_close(report.folder);
    /* A gate's answer counts for more than a summary that could not be printed. */
    ok = ok && (print_summary(&report, path, &summary_text) || exit_code != EXIT_OK);

    text_free(&summary_text);
    patch_coverage_free(&patch);
    end_topics(&report);
    vec_free(&report.findings);
    vec_free(&report.sought);
    vec_free(&report.lists);
    vec_free(&report.urgent_links);
    vec_free(&report.wanted_links);
    drafts_free(&report.drafts);
    catalog_free(&report.catalog);
    return ok ? exit_code : EXIT_FAILED;
}
