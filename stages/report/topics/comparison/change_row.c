/* One change, as the summary and the tables have it. */
#include "pipeline/base/intern.h"
#include "stages/report/html/lists.h"
#include "stages/report/topics/comparison/parts.h"

#include <math.h>

void baseline_add_list(struct report *report, const cJSON *rows, struct list list, cJSON *view) {
    const cJSON *table = lists_add(report, rows, list);
    view_alias(view, "rows", view_member(table, "rows"));
    view_alias(view, "left_out", view_member(table, "left_out"));
}

const char *baseline_kind_of(const struct target *target) {
    return target->level == LEVEL_IMAGE || target->level >= LEVEL_RUN
               ? intern_format("the %s ", target_level_name(target->level))
               : "";
}

const char *baseline_link_to_target(struct report *report, const struct target *target) {
    return target->level == LEVEL_TYPE    ? "index.html#types"
           : target->level == LEVEL_FIELD ? "index.html#fields"
                                          : site_link_to_target(report, target);
}

bool baseline_is_worse(const struct change *change) {
    return metric_change_is_worse(change->metric, amount_value(change->before),
                                  change_judged_value(change));
}

/* Fewer instructions are better, but none at all are lost coverage. */
static bool has_stopped(const struct change *change) {
    return metric_is_sum(change->metric) && string_equals(change->source, TRACE_SOURCE) &&
           change->before.part > 0 && change->after.part <= 0;
}

static void add_texts(const struct change *change, cJSON *text) {
    const struct metric *metric = change->metric;
    double before = amount_value(change->before), judged = change_judged_value(change);
    view_text(text, "metric", metric_title(metric, change->source));
    view_text(text, "kind", baseline_kind_of(change->target));
    view_text(text, "before", metric_value_text(metric, before));
    view_text(text, "after", metric_value_text(metric, amount_value(change->after)));
    view_text(text, "before_basis", metric_basis_text(metric, change->before));
    view_text(text, "after_basis", metric_basis_text(metric, change->after));
    view_text(text, "change", before == judged ? NULL : metric_change_text(metric, before, judged));
    if (change->pace > 0)
        view_text(text, "pace", metric_change_text(metric, 1, change->pace));
}

cJSON *baseline_describe_change(struct report *report, const struct change *change, cJSON *parent) {
    const struct metric *metric = change->metric;
    double before = amount_value(change->before), after = amount_value(change->after),
           judged = change_judged_value(change);
    cJSON *item = view_object(parent, NULL);
    view_verbatim(item, "metric", metric->name);
    view_text(item, "event", metric->source ? NULL : change->source);
    site_describe_target(change->target, item);
    if (metric_is_sum(metric) && fmax(before, after) < 0x1p64) {
        view_number(item, "before", (uint64_t)round(before));
        view_number(item, "after", (uint64_t)round(after));
    } else {
        view_real(item, "before", before);
        view_real(item, "after", after);
    }
    view_real(item, "change", metric_change(metric, before, judged));
    if (change->pace > 0)
        view_real(item, "pace", change->pace);
    view_verbatim(item, "judgement", judgement_name(change->judgement));
    view_flag(item, "is_real", change->judgement == JUDGED_REAL);
    view_flag(item, "is_worse", baseline_is_worse(change));
    view_flag(item, "is_up", judged > before);
    if (has_stopped(change) && !change->is_gone)
        view_flag(item, "has_stopped", true);
    view_text(item, "presence", change->is_new ? "new" : change->is_gone ? "gone" : NULL);
    if (change->judgement != NOT_JUDGED &&
        (metric->kind > KIND_TALLY || change->spread.variance > 0))
        view_real(item, "p_value", change->chance);
    if (change->spread.variance > 0)
        view_real(item, "spread", sqrt(change->spread.variance / 2));
    view_text(item, "link",
              change->is_gone ? NULL : baseline_link_to_target(report, change->target));
    view_text(item, "why_link", baseline_link_to_reason(change));
    add_texts(change, view_object(item, "text"));
    return item;
}
