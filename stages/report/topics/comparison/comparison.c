/* What changed since the baseline, and whether it is real. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/topics/comparison/parts.h"

enum { MOST_SHOWN = 200, MOST_FLAMES = 3 };

struct state {
    struct table line_marks;
    const cJSON *reasons;
};

struct ranked {
    const struct change *change;
    double effect; /* on the whole run, as a share of it */
};

static int compare_ranked(const void *left_item, const void *right_item) {
    const struct ranked *left = left_item, *right = right_item;
    int order =
        (right->change->judgement == JUDGED_REAL) - (left->change->judgement == JUDGED_REAL);
    if (!order)
        order = baseline_is_worse(right->change) - baseline_is_worse(left->change);
    if (!order && left->effect != right->effect)
        order = left->effect > right->effect ? -1 : 1;
    return order ? order : (left->change > right->change) - (left->change < right->change);
}

static bool repeats_total(const struct figures *figures, const struct change *change,
                          struct amount amount) {
    return figures_repeat_total(figures, change->target,
                                &(struct reading){change->metric, change->source, amount});
}

/* The rest say the same again; gates can still use them. */
static bool is_listed(const struct baseline *baseline, const struct change *change) {
    const struct metric *metric = change->metric;
    unsigned level = change->target->level;
    if (change->fails_gate)
        return true;
    if (metric == &metrics[METRIC_CALLS] ||
        (metric == &metrics[METRIC_SHARE] && (level == LEVEL_TOTAL || level == LEVEL_RUN)))
        return false;
    if (level == LEVEL_TOTAL)
        return metric->kind != KIND_COST || change->before.part + change->after.part > 0;
    if (repeats_total(baseline->tonight, change, change->after) &&
        repeats_total(&baseline->figures, change, change->before))
        return false;
    if (metric->kind == KIND_COVERAGE)
        return metric == &metrics[METRIC_LINES] && level == LEVEL_FILE &&
               !figures_differ_in_rules(&baseline->figures, baseline->tonight, metric);
    return level != LEVEL_FILE;
}

/* An image or a file names no culprit. */
static double effect_of(const struct baseline *baseline, const struct change *change) {
    return change_effect(change, baseline->tonight) /
           (change->target->level >= LEVEL_FUNCTION ? 1 : 100);
}

static void add_finding(struct report *report, const struct change *change) {
    const struct metric *metric = change->metric;
    double before = amount_value(change->before), after = amount_value(change->after);
    const char *link = change->explanation ? baseline_link_to_reason(change)
                                           : baseline_link_to_target(report, change->target);
    vec_push(&report->findings,
             (struct finding){
                 0.91, "regression",
                 intern_format("%s rose in %s%s", metric_title(metric, change->source),
                               baseline_kind_of(change->target), target_title(change->target)),
                 intern_format("From %s in the baseline to %s (%s%s).",
                               metric_value_text(metric, before), metric_value_text(metric, after),
                               metric_change_text(metric, before, change_judged_value(change)),
                               change->pace > 0 ? " beside the other functions" : ""),
                 link ? link : "#comparison"});
}

static void describe_changes(struct report *report, cJSON *comparison, cJSON *view) {
    const struct baseline *baseline = &report->nightly->baseline;
    const struct changes *changes = &baseline->changes;
    cJSON *totals = view_array(comparison, "totals"), *list = view_array(comparison, "changes");
    cJSON *real_totals = view_array(view, "real_totals"),
          *real_parts = view_array(view, "real_parts");
    VEC(struct ranked) ranking = {0};
    uint64_t real = 0, worse = 0, noise = 0, unjudged = 0;
    vec_each (change, &changes->all) {
        if (!is_listed(baseline, change))
            continue;
        bool is_real = change->judgement == JUDGED_REAL;
        real += is_real;
        worse += is_real && baseline_is_worse(change);
        noise += change->judgement == JUDGED_NOISE;
        unjudged += change->judgement > JUDGED_REAL;
        if (change->target->level == LEVEL_TOTAL)
            view_alias(is_real ? real_totals : NULL, NULL,
                       baseline_describe_change(report, change, totals));
        else if (is_real || (change->judgement > JUDGED_REAL &&
                             metric_change_is_large(change->metric, amount_value(change->before),
                                                    amount_value(change->after))))
            vec_push(&ranking, (struct ranked){change, effect_of(baseline, change)});
    }
    vec_sort(&ranking, compare_ranked);
    bool has_finding = false;
    for (size_t i = 0; i < ranking.count; i++) {
        const struct change *change = ranking.items[i].change;
        const cJSON *item = baseline_describe_change(report, change, list);

        if (change->judgement != JUDGED_REAL || change->metric->kind == KIND_COVERAGE)
            continue;
        view_alias(real_parts, NULL, item);
        if (!has_finding && baseline_is_worse(change)) {
            add_finding(report, change);
            has_finding = true;
        }
    }
    baseline_add_list(report, list,
                      (struct list){"change_table", "Where it changed", "changes.html",
                                    "comparison/list.html", MOST_SHOWN},
                      view);
    vec_free(&ranking);
    view_number(comparison, "real", real);
    view_number(comparison, "worse", worse);
    view_number(comparison, "within_noise", noise);
    view_number(comparison, "not_judged", unjudged);
    view_number(comparison, "tests", changes->tests);
}

static void describe_builds(const struct baseline *baseline, cJSON *builds) {
    vec_each (build, &baseline->builds) {
        cJSON *item = view_object(builds, NULL), *images = view_array(item, "images");
        view_text(item, "before", build->before);
        view_text(item, "after", build->after);
        vec_each (image, &build->images)
            view_text(images, NULL, *image);
        view_number(item, "other_images", build->images.count - 1);
    }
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
        if (baseline_describe_flame(&nightly->baseline.profile, report, measure, flame, "graph")) {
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
    struct state *state = report->state;
    describe_builds(baseline, view_array(comparison, "builds"));
    describe_changes(report, comparison, view);
    state->reasons = baseline_describe_reasons(report, comparison, &state->line_marks);
    baseline_describe_coverage(report, comparison, view, &state->line_marks);
    view_flag(view, "has_line_marks", state->line_marks.count);
    view_flag(view, "has_repeats", baseline->tonight->has_repeats && baseline->figures.has_repeats);
    describe_flames(report, view_array(view, "flames"));
    view_flag(view, "has_spread", report->nightly->history.tonight >= LEAST_NIGHTS);
    return true;
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t line,
                          cJSON *row) {
    const struct state *state = report->state;
    const struct table_entry *mark = table_find(&state->line_marks, table_key(file->is.name), line);
    if (mark)
        view_verbatim(row, "since_baseline", mark->pointer);
}

static bool write_pages(struct report *report) {
    return baseline_write_reasons(report, ((struct state *)report->state)->reasons);
}

static void release(void *state) {
    table_free(&((struct state *)state)->line_marks);
}

const struct topic comparison_topic = {"comparison",
                                       .describe = describe,
                                       .line_row = describe_line,
                                       .write = write_pages,
                                       .state_size = sizeof(struct state),
                                       release};
