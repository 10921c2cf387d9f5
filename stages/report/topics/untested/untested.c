/* Where to add tests: the largest pieces that never ran, one-way branches, and a patch's lines. */
#include "stages/report/model/facts.h"
#include "stages/report/topics/untested/parts.h"
#include "stages/report/topics/untested/patch.h"

static bool describe(struct report *report) {
    if (facts_have_trace(report->profile)) {
        cJSON *untested = view_object(report->summary, "untested");
        idle_describe(report);
        pieces_describe(report, untested);
        one_way_describe(report, untested);
    }
    if (report->patch)
        patch_describe(report);
    return true;
}

const struct topic untested_topic = {"untested", .describe = describe, .line_row = patch_mark_line};
