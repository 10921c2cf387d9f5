/* The export with a row for each statement in scope. */
#include "stages/report/exports/exports.h"
#include "stages/report/exports/needs_trace.h"
#include "stages/report/model/verdicts.h"

#include <inttypes.h>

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
            text_format(out, ",%" PRIu64 ",%s,%" PRIu64 ",%s\n", line->line, states[state],
                        state == LINE_RAN ? line->count : 0,
                        verdict_reason_name(state == LINE_UNSURE ? line->unsure : SURE));
        }
    }
    return true;
}

const struct exporter lines_exporter = {"file,line,state,count,reason\n", .finish = write_files};
