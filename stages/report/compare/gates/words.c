/* Gates in words. */
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/report/compare/gates/gates.h"

#include <math.h>

const char *gate_bound_text(const struct gate *gate, enum bound_kind kind) {
    double limit = gate->bounds[kind].limit;
    if (kind >= BOUND_RELATIVE_INCREASE)
        return intern_format("%.10g%%", limit);
    if (metric_is_proportion(gate->metric))
        return intern_format("%.10g%s", limit,
                             kind <= BOUND_MAX ? "%"
                             : limit == 1      ? " point"
                                               : " points");
    if (gate->metric->kind == KIND_MEAN || gate->metric == &metrics[METRIC_TIME])
        return intern_format("%.10g %s", limit, gate->metric->kind == KIND_MEAN ? "cycles" : "ms");
    return limit == floor(limit) ? metric_value_text(gate->metric, limit)
                                 : intern_format("%.10g", limit);
}

const char *gate_limit_text(const struct gate *gate, enum bound_kind kind) {
    static const char *const bounds[] = {"at least",        "at most",       "up by at most",
                                         "down by at most", "up by at most", "down by at most"};
    return intern_format("%s %s", bounds[kind], gate_bound_text(gate, kind));
}

static void add_selection(struct text *words, const struct gate *gate) {
    const struct {
        const char *glob, *kind;
        bool is_plain; /* the glob shows what it names */
    } names[] = {{gate->function, "function", true},
                 {gate->file, "file", true},
                 {gate->image, "image", true},
                 {gate->field, "field"},
                 {gate->type, "type"},
                 {gate->run, "run"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].glob && string_equals(names[i].glob, "*"))
            text_format(words, " in each %s", names[i].kind);
        else if (names[i].glob && names[i].is_plain)
            text_format(words, " in %s", names[i].glob);
        else if (names[i].glob)
            text_format(words, " in the %s %s", names[i].kind, names[i].glob);
}

const char *gate_demand(const struct gate *gate) {
    static const char *const requirements[] = {
        [REQUIRE_TRACE] = "The run holds trace",
        [REQUIRE_SPE] = "The run holds SPE samples",
        [REQUIRE_SAMPLES] = "The run holds samples",
        [REQUIRE_CALL_GRAPH] = "The run holds call graphs",
        [REQUIRE_COMPLETE] = "Nothing was lost",
        [REQUIRE_BASELINE] = "There is a baseline",
    };

    struct text words = {0};
    if (gate->metric)
        text_add(&words, metric_title(gate->metric, gate->event));
    else
        text_add(&words, requirements[gate->requirement]);
    if (gate->is_on_patch)
        text_add(&words, " of the patch");
    if (!gate->metric && gate->event)
        text_format(&words, " of %s", gate->event);
    add_selection(&words, gate);
    const char *separator = ":";
    for (enum bound_kind kind = 0; gate->metric && kind < BOUND_COUNT; kind++)
        if (gate->bounds[kind].is_set) {
            text_format(&words, "%s %s", separator, gate_limit_text(gate, kind));
            separator = ",";
        }
    const char *demand = intern(text_string(&words));
    text_free(&words);
    return demand;
}

const char *gate_title(const struct gate *gate) {
    return gate->name ? gate->name : gate_demand(gate);
}
