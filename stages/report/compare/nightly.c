#include "stages/report/compare/nightly.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/reader.h"
#include "stages/report/html/pages.h"
#include "stages/report/model/facts.h"
#include "stages/report/output/manifest.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool nightly_open(struct report *report) {
    if (!options_judge(report->options))
        return true;
    report->nightly = memory_zeroed(1, sizeof *report->nightly);
    return gates_read(&report->nightly->gates, report->options, report->error);
}

struct intake {
    struct profile *profile;
    size_t parts;
};

static bool take_record(void *context, const struct record *record, struct error *error) {
    struct intake *intake = context;
    if (record->type == RECORD_PART && (intake->parts++ || record->as.part.stage < STAGE_AGGREGATE))
        return fail(error, "it is not the profile of one report");
    if (record_layout(record->type)->class != CLASS_PASSING)
        profile_put(intake->profile, record->type, &record->as);
    return true;
}

/* A folder that never held a report is a first night. One that has lost its profile is not. */
static bool is_absent(const char *folder, const char *path) {
    struct stat status;
    return stat(path, &status) != 0 && errno == ENOENT &&
           !file_exists(intern_format("%s/" MANIFEST_NAME, folder)) &&
           !file_exists(intern_format("%s/summary.json", folder));
}

static enum baseline_state read_baseline(struct baseline *baseline, const char *given) {
    const char *path = file_is_directory(given) ? intern_format("%s/profile.tmr", given) : given;
    if (is_absent(given, path))
        return BASELINE_ABSENT;
    struct error error = {0};
    int descriptor = file_open_regular(path);
    bool ok = descriptor >= 0
                  ? reader_read(descriptor, path_basename(path), take_record,
                                &(struct intake){&baseline->profile}, &error)
                  : fail(&error, "%s cannot be opened: %s", path_basename(path), strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    profile_merge(&baseline->profile);
    if (ok && facts_are_usable(&baseline->profile))
        return BASELINE_READ;
    baseline->fault = *error.message ? intern(error.message) : "it holds no trace or samples";
    return BASELINE_DAMAGED;
}

static void compare(struct report *report) {
    struct nightly *nightly = report->nightly;
    struct baseline *baseline = &nightly->baseline;
    baseline->state = read_baseline(baseline, report->options->baseline);
    if (baseline->state != BASELINE_READ)
        return;
    catalog_init(&baseline->catalog, &baseline->profile);
    figures_harvest(&baseline->figures, &baseline->catalog);
    changes_find(&baseline->changes, &baseline->figures, &nightly->figures, &nightly->history);
    baseline_compare_lines(nightly, &report->catalog);
}

void nightly_prepare(struct report *report) {
    struct nightly *nightly = report->nightly;
    const struct options *options = report->options;
    if (!nightly)
        return;
    view_flag(report->view, "is_nightly", true);
    view_text(report->summary, "label", options->label);
    figures_harvest(&nightly->figures, &report->catalog);
    struct error error = {0};
    /* The night's report is worth having even so. */
    if (options->history && !history_open(&nightly->history, options->history, report->profile,
                                          &nightly->figures, options->label, &error)) {
        nightly->history_fault = intern(error.message);
        report->exit_code = EXIT_FAILED;
    }
    if (options->baseline)
        compare(report);
}

bool nightly_finish(struct report *report) {
    struct nightly *nightly = report->nightly;
    if (!nightly)
        return true;
    struct text lines = {0};
    vec_each (warning, &nightly->warnings) {
        text_add_printable(&lines, intern_format("tracemill: %s", *warning));
        text_add_char(&lines, '\n');
    }
    if (!report->options->quiet)
        fputs(text_string(&lines), stderr);
    text_free(&lines);
    if (nightly->history_fault)
        error_format(report->error, "%s", nightly->history_fault);
    return history_commit(&nightly->history, report->error);
}

void nightly_close(struct report *report) {
    struct nightly *nightly = report->nightly;
    if (!nightly)
        return;
    struct baseline *baseline = &nightly->baseline;
    history_close(&nightly->history);
    changes_free(&baseline->changes);
    figures_free(&baseline->figures);
    catalog_free(&baseline->catalog);
    profile_free(&baseline->profile);
    vec_free(&baseline->lines);
    table_free(&baseline->line_marks);
    figures_free(&nightly->figures);
    vec_free(&nightly->gates);
    vec_free(&nightly->warnings);
    free(nightly);
    report->nightly = NULL;
}

const char *nightly_link(struct report *report, const struct target *target) {
    if (target->subject && target->subject->page)
        return target->subject->page;
    return target->level == LEVEL_FUNCTION && *target->file
               ? pages_link_to_line(report, target->file, target->line)
               : NULL;
}
