/* What changed since the baseline, and whether it is real. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/topics/comparison/parts.h"

#include <math.h>

enum { MOST_SHOWN = 200, MOST_FLAMES = 3 };

struct ranked {
    const struct change *change;
    double effect; /* on the whole run, as a share of it */
};

static bool is_worse(const struct change *change) {
    return metric_change_is_worse(change->metric, amount_value(change->before),
                                  amount_value(change->after));
}

static int compare_ranked(const void *left_item, const void *right_item) {
    const struct ranked *left = left_item, *right = right_item;
    int order =
        (right->change->judgement == JUDGED_REAL) - (left->change->judgement == JUDGED_REAL);
    if (!order)
        order = is_worse(right->change) - is_worse(left->change);
    if (!order && left->effect != right->effect)
        order = left->effect > right->effect ? -1 : 1;
    return order ? order : (left->change > right->change) - (left->change < right->change);
}

static cJSON *describe_change(struct report *report, const struct change *change, cJSON *parent) {
    const struct metric *metric = change->metric;
    double before = amount_value(change->before), after = amount_value(change->after);
    cJSON *item = view_object(parent, NULL);
    view_verbatim(item, "metric", metric->name);
    view_text(item, "event", metric->source ? NULL : change->source);
    site_describe_target(change->target, item);
    if (metric->kind == KIND_TALLY && fmax(before, after) < 0x1p64) {
        view_number(item, "before", (uint64_t)before);
        view_number(item, "after", (uint64_t)after);
    } else {
        view_real(item, "before", before);
        view_real(item, "after", after);
    }
    view_verbatim(item, "judgement", judgement_name(change->judgement));
    view_flag(item, "is_real", change->judgement == JUDGED_REAL);
    view_flag(item, "is_worse", is_worse(change));
    view_flag(item, "is_up", after > before);
    view_text(item, "presence", change->is_new ? "new" : change->is_gone ? "gone" : NULL);
    if (change->judgement != NOT_JUDGED &&
        (metric_is_sampled(metric) || change->spread.variance > 0))
        view_real(item, "p_value", change->chance);
    if (change->spread.variance > 0)
        view_real(item, "spread", sqrt(change->spread.variance / 2));
    view_text(item, "link", change->is_gone ? NULL : site_link_to_target(report, change->target));
    cJSON *text = view_object(item, "text");
    view_text(text, "metric", metric_title(metric, change->source));
    view_text(text, "before", metric_value_text(metric, before));
    view_text(text, "after", metric_value_text(metric, after));
    view_text(text, "before_basis", metric_basis_text(metric, change->before));
    view_text(text, "after_basis", metric_basis_text(metric, change->after));
    view_text(text, "change", before == after ? NULL : metric_change_text(metric, before, after));
    return item;
}

/* The rest say the same again; gates can still use them. */
static bool is_listed(const struct nightly *nightly, const struct change *change) {
    if (figures_repeat_total(&nightly->figures, change->target,
                             &(struct reading){change->metric, change->source, change->after}) &&
        figures_repeat_total(&nightly->baseline.figures, change->target,
                             &(struct reading){change->metric, change->source, change->before}))
        return false;
    enum coverage_level level = change->target->level;
    if (change->metric->kind == KIND_COVERAGE)
        return change->metric == &metrics[METRIC_LINES] && level == LEVEL_FILE &&
               !figures_differ_in_rules(&nightly->baseline.figures, &nightly->figures,
                                        change->metric);
    return change->metric != &metrics[METRIC_CALLS] &&
           (level == LEVEL_FUNCTION || level == LEVEL_IMAGE);
}

static double effect_of(const struct nightly *nightly, const struct change *change) {
    const struct reading *total =
        target_reading(nightly->figures.targets.items[0], change->metric, change->source);
    double effect = fabs(amount_value(change->after) - amount_value(change->before)) *
                    change->after.whole / fmax(total ? total->amount.part : 1, 1);
    return change->target->level == LEVEL_FUNCTION ? effect
                                                   : effect / 100; /* it names no culprit */
}

static void add_finding(struct report *report, const struct change *change) {
    const struct metric *metric = change->metric;
    double before = amount_value(change->before), after = amount_value(change->after);
    const char *link = site_link_to_target(report, change->target);
    vec_push(&report->findings,
             (struct finding){0.91, "regression",
                              intern_format("%s rose in %s", metric_title(metric, change->source),
                                            target_title(change->target)),
                              intern_format("From %s in the baseline to %s (%s).",
                                            metric_value_text(metric, before),
                                            metric_value_text(metric, after),
                                            metric_change_text(metric, before, after)),
                              link ? link : "#comparison"});
}

static void describe_changes(struct report *report, cJSON *comparison, cJSON *view) {
    const struct changes *changes = &report->nightly->baseline.changes;
    cJSON *totals = view_array(comparison, "totals"), *list = view_array(comparison, "changes");
    cJSON *shown = view_array(view, "rows"), *real_totals = view_array(view, "real_totals"),
          *real_parts = view_array(view, "real_parts");
    VEC(struct ranked) ranking = {0};
    uint64_t real = 0, worse = 0, noise = 0, unjudged = 0;
    vec_each (change, &changes->all) {
        bool is_total = change->target->level == LEVEL_TOTAL && change->metric->source;
        if (!is_total && !is_listed(report->nightly, change))
            continue;
        bool is_real = change->judgement == JUDGED_REAL;
        real += is_real;
        worse += is_real && is_worse(change);
        noise += change->judgement == JUDGED_NOISE;
        unjudged += change->judgement > JUDGED_REAL;
        if (is_total)
            view_alias(is_real ? real_totals : NULL, NULL, describe_change(report, change, totals));
        else if (change->judgement >= JUDGED_REAL &&
                 metric_change_is_large(change->metric, amount_value(change->before),
                                        amount_value(change->after)))
            vec_push(&ranking, (struct ranked){change, effect_of(report->nightly, change)});
    }
    vec_sort(&ranking, compare_ranked);
    bool has_finding = false;
    for (size_t i = 0; i < ranking.count; i++) {
        const struct change *change = ranking.items[i].change;
        const cJSON *item = describe_change(report, change, list);
        view_alias(i < MOST_SHOWN ? shown : NULL, NULL, item);
        if (change->judgement != JUDGED_REAL || change->metric->kind == KIND_COVERAGE)
            continue;
        view_alias(real_parts, NULL, item);
        if (!has_finding && is_worse(change)) {
            add_finding(report, change);
            has_finding = true;
        }
    }
    view_number(view, "left_out", ranking.count - min_u64(ranking.count, MOST_SHOWN));
    vec_free(&ranking);
    view_number(comparison, "real", real);
    view_number(comparison, "worse", worse);
    view_number(comparison, "within_noise", noise);
    view_number(comparison, "not_judged", unjudged);
    view_number(comparison, "tests", changes->tests);
}

static void describe_flames(struct report *report, cJSON *flames) {
    const struct nightly *nightly = report->nightly;
    size_t count = 0;
    profile_each (measure, report->profile, measure) {
        if (count == MOST_FLAMES || measure->kind == MEASURE_OFF_CPU ||
            figures_mismatch(&nightly->baseline.figures, &nightly->figures, measure->event))
            continue;
        cJSON *flame = view_object(NULL, NULL);
        view_text(flame, "event", measure->event);
        if (baseline_describe_flame(&nightly->baseline.profile, report->profile, measure, flame,
                                    "graph")) {
            view_alias(flames, NULL, flame);
            count++;
        }
    }
}

static bool describe(struct report *report) {
    const struct baseline *baseline = report->nightly ? &report->nightly->baseline : NULL;
    if (!baseline || baseline->state == BASELINE_NOT_ASKED)
        return true;
    static const char *const states[] = {
        [BASELINE_ABSENT] = "absent", [BASELINE_DAMAGED] = "damaged", [BASELINE_READ] = "read"};
    cJSON *comparison = view_object(report->summary, "comparison"),
          *view = view_object(report->view, "compared");
    view_verbatim(comparison, "baseline", states[baseline->state]);
    view_flag(view, states[baseline->state], true);
    cJSON *warnings = view_array(comparison, "warnings");
    vec_each (warning, &baseline->warnings)
        view_text(warnings, NULL, *warning);
    if (baseline->state != BASELINE_READ)
        return true;
    view_text(comparison, "label", history_label_of(&report->nightly->history, baseline->id));
    describe_changes(report, comparison, view);
    baseline_describe_coverage(report, comparison, view, report->state);
    describe_flames(report, view_array(view, "flames"));
    view_flag(view, "has_spread", report->nightly->history.tonight >= LEAST_NIGHTS);
    return true;
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t line,
                          cJSON *row) {
    const struct table_entry *mark = table_find(report->state, table_key(file->is.name), line);
    if (mark)
        view_verbatim(row, "since_baseline", mark->pointer);
}

static void release(void *line_marks) {
    table_free(line_marks);
}

const struct topic comparison_topic = {"comparison", .describe = describe,
                                       .line_row = describe_line,
                                       .state_size = sizeof(struct table), release};
