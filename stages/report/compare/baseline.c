#include "stages/report/compare/baseline.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "pipeline/stream/reader.h"
#include "stages/report/model/facts.h"
#include "stages/report/model/pooling.h"
#include "stages/report/output/manifest.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct intake {
    struct profile *profile;
    size_t parts;
};

static bool take_record(void *context, const struct record *record, struct error *error) {
    struct intake *intake = context;
    if (record->type == RECORD_PART && (intake->parts++ || record->as.part.stage < STAGE_AGGREGATE))
        return fail(error, "it is not the profile of one report");
    if (record_layout(record->type)->class != CLASS_PASSING)
        profile_put_interned(intake->profile, record->type, &record->as);
    return true;
}

/* A folder that never held a report is a first night. One that has lost its profile is not. */
static bool is_absent(const char *folder, const char *path) {
    struct stat status;
    return stat(path, &status) != 0 && errno == ENOENT &&
           !file_exists(intern_format("%s/" MANIFEST_NAME, folder)) &&
           !file_exists(intern_format("%s/summary.json", folder));
}

static bool is_another_kind_of_file(const char *path) {
    struct bytes content;
    if (!file_map(path, &content))
        return false;
    bool is_other = content.size && !reader_recognizes(content);
    file_unmap(content);
    return is_other;
}

enum baseline_state baseline_read(struct baseline *baseline, const char *given) {
    const char *path = file_is_directory(given) ? intern_format("%s/profile.tmr", given) : given;
    baseline->path = path;
    if (is_absent(given, path))
        return BASELINE_ABSENT;
    if (path == given && is_another_kind_of_file(path)) {
        vec_push(&baseline->warnings,
                 intern_format("The baseline %s is no report folder or profile.tmr, so nothing was "
                               "compared. Unpack an archive first, or report on a recording.",
                               path_basename(path)));
        return BASELINE_DAMAGED;
    }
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
    vec_push(&baseline->warnings,
             intern_format("The baseline is damaged, so nothing was compared: %s.",
                           *error.message ? error.message : "it holds no trace or samples"));
    return BASELINE_DAMAGED;
}

static void warn_of_setup(struct baseline *baseline, const struct figures *figures,
                          const char *source) {
    const char *mismatch = figures_mismatch(&baseline->figures, figures, source);
    const char *what = string_equals(source, TRACE_SOURCE) ? "Trace"
                       : string_equals(source, SPE_SOURCE) ? "SPE"
                                                           : intern_format("The event %s", source);
    if (mismatch)
        vec_push(&baseline->warnings, intern_format("%s is not judged. %s", what, mismatch));
}

static void find_warnings(struct baseline *baseline, const struct profile *profile,
                          const struct figures *figures) {
    if (baseline->id == history_id(profile, figures))
        vec_push(&baseline->warnings,
                 "The baseline was made from the same recordings as this report.");
    const struct words *missing = &baseline->runs.missing;
    if (missing->count)
        vec_push(&baseline->warnings,
                 intern_format(
                     "%s of the baseline %s missing: %s.%s", wording_count(missing->count, "run"),
                     missing->count == 1 ? "is" : "are", run_pairs_list(missing),
                     baseline->runs.left_out.count
                         ? intern_format(" Totals are compared over the %s that both have.",
                                         wording_count(baseline->runs.common, "run"))
                         : ""));
    if (baseline->runs.warning)
        vec_push(&baseline->warnings, baseline->runs.warning);
    vec_each (setup, &figures->setups)
        warn_of_setup(baseline, figures, setup->source);
    vec_each (setup, &baseline->figures.setups)
        if (!figures_setup(figures, setup->source))
            warn_of_setup(baseline, figures, setup->source);
    if (figures->rules != baseline->figures.rules && figures_setup(figures, TRACE_SOURCE) &&
        figures_setup(&baseline->figures, TRACE_SOURCE))
        vec_push(&baseline->warnings,
                 "Coverage is not judged. The baseline's was counted under the rules of another "
                 "version of Tracemill; this report can be the next baseline.");
    if (figures->is_spe_filtered && baseline->figures.is_spe_filtered)
        vec_push(&baseline->warnings,
                 "SPE is not judged. An event or latency filter leaves no rates or means.");
}

static void count_missing(struct baseline *baseline) {
    struct runs all = runs_of(&baseline->profile), missing = {0};
    vec_each (run, &all)
        if (table_find(&baseline->runs.left_out, table_key(run->name), 0))
            vec_push(&missing, *run);
    pooling_add(&(struct naming){&baseline->of_missing, &baseline->catalog}, &missing, NULL,
                COUNT_CODE);
    vec_free(&missing);
    runs_free(&all);
}

/* Sums over recordings can differ a little from a profile's own, so both nights get the same kind.
 */
static void count_alike(struct baseline *baseline, struct catalog *catalog,
                        const struct figures *figures) {
    struct run_pairs *runs = &baseline->runs;
    run_pairs_find(runs, &baseline->profile, catalog->profile);
    figures_harvest(&baseline->figures, &baseline->catalog,
                    runs->left_out.count || figures->is_pooled ? &runs->left_out : NULL);
    baseline->tonight = figures;
    if (!runs->left_out.count && !runs->missing.count &&
        (figures->is_pooled || !baseline->figures.is_pooled))
        return;
    figures_harvest(&baseline->recounted, catalog,
                    baseline->figures.is_pooled ? &runs->left_out : NULL);
    if (runs->left_out.count)
        count_missing(baseline);
    baseline->recounted.lacks_runs = runs->missing.count;
    baseline->tonight = &baseline->recounted;
}

void baseline_compare(struct baseline *baseline, const char *path, struct catalog *catalog,
                      const struct figures *figures, const struct history *history) {
    baseline->state = baseline_read(baseline, path);
    if (baseline->state != BASELINE_READ)
        return;
    catalog_init(&baseline->catalog, &baseline->profile);
    count_alike(baseline, catalog, figures);
    baseline->id = history_id(&baseline->profile, &baseline->figures);
    figures = baseline->tonight;
    changes_find(&baseline->changes, &baseline->figures, baseline->id, figures, history);
    build_changes_find(&baseline->builds, &baseline->profile, catalog->profile, figures,
                       &baseline->changes);
    vec_each (item, &figures->targets) {
        const struct target *file = *item, *old = baseline->changes.matches[file->index];
        if (file->level == LEVEL_FILE && figures->rules == baseline->figures.rules &&
            target_reading(file, &metrics[METRIC_LINES], NULL) &&
            target_reading(old, &metrics[METRIC_LINES], NULL))
            line_changes_add(&baseline->lines, &baseline->catalog, old->file, catalog, file->file);
    }
    find_warnings(baseline, catalog->profile, figures);
}

void baseline_free(struct baseline *baseline) {
    vec_free(&baseline->warnings);
    vec_free(&baseline->lines);
    changes_free(&baseline->changes);
    figures_free(&baseline->figures);
    figures_free(&baseline->recounted);
    figures_free(&baseline->of_missing);
    run_pairs_free(&baseline->runs);
    build_changes_free(&baseline->builds);
    catalog_free(&baseline->catalog);
    profile_free(&baseline->profile);
}
