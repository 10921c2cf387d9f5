/* The export with a row for each statement in scope. */
#include "pipeline/analysis/run_index.h"
#include "stages/report/exports/exports.h"
#include "stages/report/exports/needs_trace.h"
#include "stages/report/model/verdicts.h"

#include <inttypes.h>

static void add_runs(struct text *out, const struct suite *suite, const struct line_record *line) {
    struct text names = {0};
    struct bytes set = suite_runs_of_line(suite, line);
    run_set_each(run, set, suite->runs.count) {
        text_add(&names, names.size ? ";" : "");
        text_add(&names, suite->runs.items[run].name);
    }
    csv_add_text(out, text_string(&names));
    text_free(&names);
}

static bool write_files(struct exporting *exporting, struct error *error) {
    const struct profile *profile = exporting->profile;
    if (!export_needs_trace(profile, error))
        return false;
    const char *const states[] = {
        [LINE_RAN] = "ran",
        [LINE_MISSED] = facts_may_have_gaps(profile) ? "not-seen" : "never",
        [LINE_UNSURE] = "unsure",
        [LINE_NOT_TRACED] = "not-traced",
    };
    struct suite suite;
    suite_open(&suite, profile);
    struct text *out = &exporting->out->text;
    struct coverage_slice files = profile_match(profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files) {
        if (!file->in_scope || !sink_drain(exporting->out))
            continue;
        struct line_slice lines = profile_match(profile, line, 1, file->file);
        slice_each (line, lines) {
            enum line_state state = verdict_of_line(line);
            if (state == LINE_NO_STATEMENT)
                continue;
            csv_add_text(out, file->file);
            text_format(out, ",%" PRIu64 ",%s,%" PRIu64 ",%s,", line->line, states[state],
                        state == LINE_RAN ? line->count : 0,
                        verdict_reason_name(state == LINE_UNSURE ? line->unsure : SURE));
            if (suite.runs.count > 1)
                add_runs(out, &suite, line);
            text_add_char(out, '\n');
            sink_drain(exporting->out);
        }
    }
    suite_free(&suite);
    return true;
}

const struct exporter lines_exporter = {"file,line,state,count,reason,runs\n",
                                        .finish = write_files};
