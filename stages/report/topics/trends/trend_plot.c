#include "stages/report/topics/trends/trend_plot.h"

#include "pipeline/base/intern.h"
#include "stages/report/nightly/nightly.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_LABEL = 14, MOST_TICS = 4, MOST_NAMED_STEPS = 3 };

static void add_night_name(struct report *report, size_t index, cJSON *item) {
    const struct night *night = &report->nightly->history.nights.items[index];
    const char *name =
        *night->label ? night_short_label(night) : intern_format("night %" PRIu64, night->sequence);
    plots_label(&report->plots, item, "name", name, LONGEST_LABEL);
}

/* Sets the vertical axis, and returns what values are multiplied by. */
static double add_axis(const struct trend *trend, cJSON *plot) {
    const struct metric *metric = trend->reading->metric;
    double low = INFINITY, high = 0;
    vec_each (point, &trend->points) {
        double error = 2 * significance_sampling_error(metric, point->amount);
        low = fmin(low, amount_value(point->amount) - error);
        high = fmax(high, amount_value(point->amount) + error);
    }
    /* An axis that is too tight would make a drama of a change too small to matter. */
    double least = 4 * fmax(fmax(metric->least_change, metric->least_relative_change * high),
                            metric->kind == KIND_COVERAGE ? 0.01 : 0);
    double margin = fmax((high - low) * 0.15, (least - (high - low)) / 2);
    double scale = metric_gate_scale(metric);
    bool is_time = metric == &metrics[METRIC_TIME];
    const char *suffix = "";
    if (is_time) {
        suffix = high * scale < 2000 ? "ms" : "s";
        scale /= high * scale < 2000 ? 1 : 1000;
    }
    for (const char *next = "kMGTPE";
         metric_is_sum(metric) && !is_time && *next && high * scale >= 2000; next++) {
        scale /= 1000;
        suffix = intern_format("%c", *next);
    }
    low = fmax(low - margin, 0) * scale;
    high = (metric_is_proportion(metric) ? fmin(high + margin, 1) : high + margin) * scale;
    double rough = (high - low) / 5, power = pow(10, floor(log10(rough)));
    view_real(plot, "low", low);
    view_real(plot, "high", high);
    view_real(plot, "tic",
              power * (rough <= 1.3 * power   ? 1
                       : rough <= 2.6 * power ? 2
                       : rough <= 6 * power   ? 5
                                              : 10));
    view_text(plot, "suffix", suffix);
    view_flag(plot, "is_percent", metric_is_proportion(metric));
    return scale;
}

static void add_points(const struct history *history, const struct trend *trend, double scale,
                       cJSON *plot) {
    cJSON *points = view_array(plot, "points"), *others = view_array(plot, "others");
    vec_each (point, &trend->points) {
        cJSON *item = view_object(point->is_comparable ? points : others, NULL);
        view_number(item, "x", point->night);
        view_real(item, "y", amount_value(point->amount) * scale);
        view_real(item, "error",
                  2 * significance_sampling_error(trend->reading->metric, point->amount) * scale);
        if (point->night == history->tonight)
            view_alias(plot, "tonight", item);
    }
    view_flag(plot, "is_sampled",
              metric_is_sampled(trend->reading->metric) || trend->reading->amount.squares > 0);
}

static void add_steps(struct report *report, const struct trend *trend, double scale, cJSON *plot) {
    size_t nights = report->nightly->history.nights.count, count = trend->steps.count;
    cJSON *steps = view_array(plot, "steps");
    for (size_t i = 0; i < count; i++) {
        const struct level_change *step = &trend->steps.items[i];
        size_t next = i + 1 < count ? step[1].night : nights;
        cJSON *item = view_object(steps, NULL);
        view_number(item, "x", step->night);
        view_number(item, "first", i ? step[-1].night : 0);
        view_number(item, "next", next);
        view_real(item, "before", step->before * scale);
        view_real(item, "after", step->after * scale);
        view_flag(item, "is_late", step->night * 8 > nights * 7);
        if (i + 1 == count || (next - step->night) * MOST_NAMED_STEPS > nights)
            add_night_name(report, step->night, item);
    }
}

const char *trend_plot(struct report *report, const struct trend *trend) {
    const struct history *history = &report->nightly->history;
    const struct reading *reading = trend->reading;
    const char *name = intern_format("trend-%s", reading->metric->name);
    bool is_first = true;
    for (const struct reading *other = trend->target->readings.items; other < reading; other++)
        is_first &= other->metric != reading->metric;
    if (trend->target->level != LEVEL_TOTAL || !is_first)
        name = intern_format("%s-%zu", name, report->plots.all.count);
    cJSON *plot = plots_add(&report->plots, name, "trends/trend.gp"),
          *tics = view_array(plot, "tics");
    size_t last = history->nights.count - 1, tic_count = min_u64(MOST_TICS, last + 1);
    view_number(plot, "last", last);
    for (size_t i = 0; i < tic_count; i++) {
        size_t night = (last * i + (tic_count - 1) / 2) / max_u64(tic_count - 1, 1);
        cJSON *tic = view_object(tics, NULL);
        view_number(tic, "x", night);
        add_night_name(report, night, tic);
    }
    double scale = add_axis(trend, plot);
    add_points(history, trend, scale, plot);
    add_steps(report, trend, scale, plot);
    return name;
}
