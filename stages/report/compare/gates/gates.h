/* The conditions that a run must meet. docs/nightly.md describes the file. */
#ifndef TRACEMILL_REPORT_COMPARE_GATES_GATES_H
#define TRACEMILL_REPORT_COMPARE_GATES_GATES_H

#include "pipeline/cli/options.h"
#include "stages/report/model/figures.h"

enum bound_kind {
    BOUND_MIN,
    BOUND_MAX,
    BOUND_INCREASE,
    BOUND_DECREASE,
    BOUND_RELATIVE_INCREASE,
    BOUND_RELATIVE_DECREASE,
    BOUND_COUNT
};

enum requirement {
    REQUIRE_NOTHING,
    REQUIRE_TRACE,
    REQUIRE_SPE,
    REQUIRE_SAMPLES,
    REQUIRE_CALL_GRAPH,
    REQUIRE_COMPLETE,
    REQUIRE_BASELINE,
    REQUIREMENT_COUNT
};

/* Either `metric` with some bounds, or a requirement. Text that was not given is NULL. */
struct gate {
    const char *name;
    const struct metric *metric;
    bool is_on_patch; /* the metric is lines or branches, of --diff */
    bool is_if_recorded;
    enum requirement requirement;
    const char *image, *file, *function, *event, *run, *type, *field;
    struct bound {
        bool is_set;
        double limit; /* as the user wrote it */
    } bounds[BOUND_COUNT];
};

struct gates {
    struct gate *items;
    size_t count, capacity;
};

/* file.c: those of --fail-under-lines and --gates. A failure is the user's mistake. */
bool gates_read(struct gates *gates, const struct options *options, struct error *error);
/* words.c: what the gate demands, as a phrase. */
const char *gate_demand(const struct gate *gate);
/* Its name, or else its demand. */
const char *gate_title(const struct gate *gate);
const char *gate_bound_text(const struct gate *gate, enum bound_kind kind);

/* What may be at most its limit, or at least: "up by at most 5%". */
const char *gate_limit_text(const struct gate *gate, enum bound_kind kind);

/* selection.c: what a gate's names choose. */
unsigned gate_level(const struct gate *gate);
bool gate_selects(const struct gate *gate, const struct target *target);
bool gate_takes_image(const struct gate *gate, const char *path);
bool gate_takes_run(const struct gate *gate, const char *name);
bool gate_takes_event(const struct gate *gate, const char *event);

#endif
