/* What a gate's names choose. */
#include "pipeline/analysis/scope.h"
#include "pipeline/base/text.h"
#include "stages/report/compare/gates/gates.h"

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

bool gate_takes_image(const struct gate *gate, const char *path) {
    return path_matches(gate->image, path);
}
