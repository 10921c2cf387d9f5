/* What a gate's names choose, and whether a run holds what a gate requires. */
#include "pipeline/analysis/scope.h"
#include "stages/report/compare/nightly.h"
#include "stages/report/model/facts.h"

#include <fnmatch.h>

static bool path_matches(const char *glob, const char *path) {
    return !glob || string_equals(glob, path) || scope_globs_match(&(struct words){&glob, 1}, path);
}

/* A C++ function may be named without its parameters. */
static bool name_matches(const char *glob, const char *name) {
    return !glob || string_equals(glob, name) || fnmatch(glob, name, 0) == 0 ||
           (string_starts_with(name, glob) && name[strlen(glob)] == '(');
}

bool gate_selects(const struct gate *gate, const struct target *target) {
    enum coverage_level level = gate->function ? LEVEL_FUNCTION
                                : gate->file   ? LEVEL_FILE
                                : gate->image  ? LEVEL_IMAGE
                                               : LEVEL_TOTAL;
    return target->level == level && path_matches(gate->image, target->image) &&
           path_matches(gate->file, target->file) && name_matches(gate->function, target->function);
}

/* cycles names cycles:u too. */
bool gate_takes_event(const struct gate *gate, const char *event) {
    return !gate->event || string_equals(gate->event, event) ||
           (string_starts_with(event, gate->event) && strchr(":/", event[strlen(gate->event)]));
}

bool gate_holds(const struct gate *gate, const struct report *report) {
    if (gate->requirement == REQUIRE_COMPLETE)
        return !facts_have_problem(report->profile, SEVERITY_LOSS);
    if (gate->requirement == REQUIRE_BASELINE)
        return report->nightly->baseline.state == BASELINE_READ;
    if (gate->requirement == REQUIRE_CALL_GRAPH) {
        profile_each (measure, report->profile, measure)
            if (measure->has_chains && measure->samples && gate_takes_event(gate, measure->event))
                return true;
        return false;
    }
    if (gate->requirement == REQUIRE_SPE) {
        profile_each (sum, report->profile, spe_total) {
            const struct image_subject *image = catalog_image(&report->catalog, sum->image);
            if (sum->samples && path_matches(gate->image, image ? image->is.name : ""))
                return true;
        }
        return false;
    }
    const struct metric *metric =
        &metrics[gate->requirement == REQUIRE_TRACE ? METRIC_INSTRUCTIONS : METRIC_SHARE];
    vec_each (target, &report->nightly->figures.targets)
        vec_each (reading, &(*target)->readings)
            if (reading->metric == metric && reading->amount.part > 0 &&
                gate_takes_event(gate, reading->source) && gate_selects(gate, *target))
                return true;
    return false;
}
