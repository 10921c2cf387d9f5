/* The nights of the history, and those on which a level changed. */
#include "stages/report/topics/comparison/parts.h"
#include "stages/report/topics/trends/trend_plot.h"

#include <math.h>

enum { MOST_PLOTTED_STEPS = 6, MOST_PLOTTED_RUNS = 24, MOST_SHOWN = 100 };

struct trends {
    struct trend *items;
    size_t count, capacity;
};

static bool is_followed(const struct target *target, const struct reading *reading) {
    const struct metric *metric = reading->metric;
    bool is_whole = target->level == LEVEL_TOTAL || target->level == LEVEL_RUN;
    if (metric == &metrics[METRIC_CALLS] || (is_whole && metric == &metrics[METRIC_SHARE]) ||
        (metric->kind == KIND_COST && reading->amount.part <= 0))
        return false;
    if (target->level == LEVEL_TOTAL)
        return metric != &metrics[METRIC_CODE] && metric != &metrics[METRIC_MACHINE_BRANCHES];
    if (metric->kind == KIND_COVERAGE)
        return metric == &metrics[METRIC_LINES] && target->level == LEVEL_FILE;
    return target->level != LEVEL_FILE;
}

static bool is_lead_of_run(const struct target *target, const struct reading *reading) {
    return target->level == LEVEL_RUN && reading == target_lead(target);
}

/* The latest step first, and of one night's the largest. Functions name a culprit, so they lead. */
static int compare_trends(const void *left_item, const void *right_item) {
    const struct trend *left = left_item, *right = right_item;
    int order = compare_u64(right->steps.count ? vec_last(&right->steps)->night : 0,
                            left->steps.count ? vec_last(&left->steps)->night : 0);
    if (!order)
        order = compare_u64(right->target->level, left->target->level);
    if (!order && left->effect != right->effect)
        order = left->effect > right->effect ? -1 : 1;
    if (!order)
        order = compare_u64(left->target->index, right->target->index);
    return order ? order : (left->reading > right->reading) - (left->reading < right->reading);
}

static struct trends gather(const struct nightly *nightly) {
    struct trends trends = {0};
    vec_each (target, &nightly->figures.targets)
        vec_each (reading, &(*target)->readings) {
            if (!is_followed(*target, reading) ||
                figures_repeat_total(&nightly->figures, *target, reading))
                continue;
            struct trend trend = trend_of(&nightly->history, &nightly->figures, *target, reading);
            if (trend.points.count >=
                ((*target)->level == LEVEL_TOTAL || is_lead_of_run(*target, reading)
                     ? 2
                     : LEAST_NIGHTS))
                vec_push(&trends, trend);
            else
                trend_free(&trend);
        }
    vec_each (trend, &trends)
        trend_find_steps(&nightly->figures, trend, trends.count);
    return trends;
}

static cJSON *describe_step(struct report *report, const struct trend *trend,
                            const struct level_change *step, cJSON *list) {
    const struct metric *metric = trend->reading->metric;
    const struct night *night = &report->nightly->history.nights.items[step->night];
    cJSON *item = view_object(list, NULL);
    view_number(item, "night", night->sequence);
    view_text(item, "label", night->label);
    view_verbatim(item, "metric", metric->name);
    view_text(item, "event", metric->source ? NULL : trend->reading->source);
    site_describe_target(trend->target, item);
    view_real(item, "before", step->before);
    view_real(item, "after", step->after);
    view_real(item, "change", metric_change(metric, step->before, step->after));
    view_flag(item, "is_worse", metric_change_is_worse(metric, step->before, step->after));
    view_flag(item, "is_up", step->after > step->before);
    view_text(item, "link", baseline_link_to_target(report, trend->target));
    cJSON *text = view_object(item, "text");
    view_text(text, "kind", baseline_kind_of(trend->target));
    view_text(text, "label", night_short_label(night));
    view_text(text, "metric", metric_title(metric, trend->reading->source));
    view_text(text, "before", metric_value_text(metric, step->before));
    view_text(text, "after", metric_value_text(metric, step->after));
    view_text(text, "change", metric_change_text(metric, step->before, step->after));
    return item;
}

static void add_plot(struct report *report, const struct trend *trend, cJSON *plots) {
    const struct reading *reading = trend->reading;
    cJSON *item = view_object(plots, NULL);
    view_text(item, "plot", trend_plot(report, trend));
    plots_show_in(&report->plots, item);
    view_text(item, "metric", metric_title(reading->metric, reading->source));
    view_text(item, "kind", baseline_kind_of(trend->target));
    view_text(item, "value", metric_value_text(reading->metric, amount_value(reading->amount)));
    view_text(item, "link", baseline_link_to_target(report, trend->target));
    site_describe_target(trend->target, item);
}

static void describe_steps(struct report *report, const struct trends *trends, cJSON *summary,
                           cJSON *view) {
    cJSON *list = view_array(summary, "level_changes"), *plots = view_array(view, "parts"),
          *run_plots = view_array(view, "runs");
    size_t plotted = 0, runs = 0;
    vec_each (trend, trends) {
        for (size_t i = trend->steps.count; i-- > 0;)
            describe_step(report, trend, &trend->steps.items[i], list);
        if (is_lead_of_run(trend->target, trend->reading)) {
            if (runs++ < MOST_PLOTTED_RUNS)
                add_plot(report, trend, run_plots);
            continue;
        }
        /* Shares have no total, so the leading ones stand in for it. */
        if (trend->target->level != LEVEL_TOTAL &&
            (trend->steps.count || trend->reading->metric == &metrics[METRIC_SHARE]) &&
            plotted++ < MOST_PLOTTED_STEPS)
            add_plot(report, trend, plots);
    }
    view_number(view, "runs_left_out", runs - min_u64(runs, MOST_PLOTTED_RUNS));
    baseline_add_list(report, list,
                      (struct list){"level_table", "Changes of level", "levels.html",
                                    "trends/list.html", MOST_SHOWN},
                      view);
}

static void describe_nights(struct report *report, cJSON *summary, cJSON *view) {
    const struct nightly *nightly = report->nightly;
    const struct history *history = &nightly->history;
    view_number(summary, "nights", history->nights.count + history->older);
    view_number(summary, "night", history->nights.items[history->tonight].sequence);
    view_number(view, "older", history->older);
    view_flag(view, "is_short", history->nights.count < LEAST_NIGHTS);
    cJSON *warnings = view_array(summary, "warnings");
    vec_each (warning, &history->warnings)
        view_text(warnings, NULL, *warning);
    if (nightly->history_fault)
        view_format(warnings, NULL, "This run was not added. %s.", nightly->history_fault);
}

static bool describe(struct report *report) {
    if (!report->options->history)
        return true;
    cJSON *summary = view_object(report->summary, "history"),
          *view = view_object(report->view, "trends");
    describe_nights(report, summary, view);
    struct trends trends = gather(report->nightly);
    cJSON *totals = view_array(view, "totals");
    vec_each (trend, &trends)
        if (trend->target->level == LEVEL_TOTAL)
            add_plot(report, trend, totals);
    vec_sort(&trends, compare_trends);
    describe_steps(report, &trends, summary, view);
    vec_each (trend, &trends)
        trend_free(trend);
    vec_free(&trends);
    return true;
}

const struct topic trends_topic = {"trends", .describe = describe};
