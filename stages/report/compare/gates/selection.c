/* What a gate's names choose. */
#include "pipeline/analysis/scope.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/report/compare/gates/gates.h"

#include <fnmatch.h>

static bool path_matches(const char *glob, const char *path) {
    return !glob || string_equals(glob, path) || scope_globs_match(&(struct words){&glob, 1}, path);
}

static bool glob_matches(const char *glob, const char *name) {
    return !glob || string_equals(glob, name) || fnmatch(glob, name, 0) == 0;
}

static bool is_in_image(const struct gate *gate, const struct target *target) {
    if (path_matches(gate->image, target->image))
        return true;
    vec_each (image, &target->other_images)
        if (path_matches(gate->image, *image))
            return true;
    return false;
}

/* "order.price" is matched by that, and by "price". */
static bool field_matches(const struct gate *gate, const char *name) {
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        if (glob_matches(gate->type, intern_format("%.*s", (int)(dot - name), name)) &&
            (glob_matches(gate->field, dot + 1) || glob_matches(gate->field, name)))
            return true;
    return false;
}

unsigned gate_level(const struct gate *gate) {
    return gate->run        ? LEVEL_RUN
           : gate->field    ? LEVEL_FIELD
           : gate->type     ? LEVEL_TYPE
           : gate->function ? LEVEL_FUNCTION
           : gate->file     ? LEVEL_FILE
           : gate->image    ? LEVEL_IMAGE
                            : LEVEL_TOTAL;
}

bool gate_selects(const struct gate *gate, const struct target *target) {
    if (target->level != gate_level(gate))
        return false;
    if (target->level == LEVEL_FIELD)
        return field_matches(gate, target->name);
    return glob_matches(gate->run, target->name) && glob_matches(gate->type, target->name) &&
           (!gate->function || lookup_name_matches(gate->function, target->name)) &&
           path_matches(gate->file, target->file) && is_in_image(gate, target);
}

bool gate_takes_run(const struct gate *gate, const char *name) {
    return glob_matches(gate->run, name);
}

/* cycles names cycles:u too. */
bool gate_takes_event(const struct gate *gate, const char *event) {
    return !gate->event || string_equals(gate->event, event) ||
           (string_starts_with(event, gate->event) && strchr(":/", event[strlen(gate->event)]));
}

bool gate_takes_image(const struct gate *gate, const char *path) {
    return path_matches(gate->image, path);
}
