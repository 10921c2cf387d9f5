/* What each run costs, and how that has changed. */
#include "pipeline/base/intern.h"
#include "stages/report/html/lists.h"
#include "stages/report/model/pooling.h"
#include "stages/report/topics/comparison/parts.h"

#include <math.h>

enum { MOST_SHOWN = 100, MOST_COLUMNS = 4 };

struct suite {
    struct report *report;
    struct runs runs;
    VEC(struct reading) columns;
    struct table changes; /* by the run's name, and metric and source */
    struct table news;    /* by name: what changed, or else nothing */
};

static uint64_t kind_key(const struct metric *metric, const char *source) {
    return table_hash(table_key(metric), table_key(source));
}

static void choose_columns(struct suite *suite, const struct figures *figures) {
    struct table seen = {0};
    metrics_each (metric)
        vec_each (target, &figures->targets)
            vec_each (reading, &(*target)->readings)
                if ((*target)->level == LEVEL_RUN && reading->metric == metric &&
                    metric_is_sum(metric) && metric != &metrics[METRIC_CALLS] &&
                    reading->amount.part > 0 && suite->columns.count < MOST_COLUMNS &&
                    !table_at(&seen, kind_key(metric, reading->source), 0)->number++)
                    vec_push(&suite->columns, *reading);
    table_free(&seen);
}

static void note_changes(struct suite *suite, const struct baseline *baseline) {
    vec_each (change, &baseline->changes.all)
        if (change->target->level == LEVEL_RUN) {
            table_at(&suite->changes, table_key(change->target->name),
                     kind_key(change->metric, change->source))
                ->pointer = change;
            if (change->judgement == JUDGED_REAL && metric_is_sum(change->metric))
                table_at(&suite->news, table_key(change->target->name), 0);
        }
    vec_each (name, &baseline->runs.added)
        table_at(&suite->news, table_key(*name), 0)->pointer = "new";
}

static cJSON *describe_run(const struct suite *suite, const struct target *target, cJSON *list) {
    const struct run *run = runs_find(&suite->runs, target->name);
    const struct table_entry *news = table_find(&suite->news, table_key(target->name), 0);
    cJSON *item = view_object(list, NULL);
    view_text(item, "name", target->name);
    view_text(item, "presence", news ? news->pointer : NULL);
    if (run && run->repeats > 1)
        view_number(item, "repeats", run->repeats);
    if (run && run->has_trace && target->has_gaps)
        view_flag(item, "has_gaps", true);
    cJSON *values = view_object(item, "metrics");
    vec_each (reading, &target->readings) {
        const char *key = reading->metric->name;
        if (view_member(values, key))
            key = intern_format("%s:%s", key, reading->source);
        if (metric_is_sum(reading->metric) && reading->amount.part < 0x1p63)
            view_number(values, key, (uint64_t)llround(reading->amount.part));
        else
            view_real(values, key, amount_value(reading->amount));
    }
    return item;
}

static void show_run(const struct suite *suite, const struct target *target, const cJSON *item,
                     cJSON *rows) {
    cJSON *row = view_object(rows, NULL), *cells = view_array(row, "cells");
    view_alias(row, "is", item);
    vec_each (column, &suite->columns) {
        const struct reading *reading = target_reading(target, column->metric, column->source);
        const struct table_entry *change = table_find(&suite->changes, table_key(target->name),
                                                      kind_key(column->metric, column->source));
        cJSON *cell = view_object(cells, NULL);
        if (!reading)
            continue;
        view_real(cell, "value", reading->amount.part);
        view_text(cell, "text", metric_value_text(column->metric, reading->amount.part));
        if (reading->scatter.single > 0 && reading->amount.part > 0)
            view_format(cell, "spread", "%.1f%%",
                        100 * sqrt(reading->scatter.single) / reading->amount.part);
        if (change)
            view_alias(cell, "change",
                       baseline_describe_change(suite->report, change->pointer, NULL));
    }
}

static void add_names(const struct words *names, cJSON *summary, const char *key) {
    cJSON *list = view_array(summary, key);
    vec_each (name, names)
        view_text(list, NULL, *name);
}

static void describe_runs(struct suite *suite, const struct figures *figures,
                          const struct baseline *baseline) {
    cJSON *summary = view_object(suite->report->summary, "suite"),
          *list = view_array(summary, "runs"),
          *view = view_object(suite->report->view, "run_costs"),
          *heads = view_array(view, "columns"), *rows = view_array(NULL, NULL);
    choose_columns(suite, figures);
    vec_each (column, &suite->columns)
        view_text(heads, NULL, metric_title(column->metric, column->source));
    if (baseline) {
        note_changes(suite, baseline);
        add_names(&baseline->runs.missing, summary, "missing");
        add_names(&baseline->runs.added, summary, "new");
        view_flag(view, "are_others", baseline->runs.left_out.count);
        view_text(view, "added", run_pairs_list(&baseline->runs.added));
    }

    /* Those with news come first. */
    for (int wants_news = 1; wants_news >= 0; wants_news--)
        vec_each (target, &figures->targets) {
            if ((*target)->level != LEVEL_RUN ||
                (table_find(&suite->news, table_key((*target)->name), 0) != NULL) != wants_news)
                continue;
            show_run(suite, *target, describe_run(suite, *target, list), rows);
        }
    if (suite->columns.count)
        lists_add(suite->report, rows,
                  (struct list){"cost_table", "What each run costs", "costs.html",
                                "suite/list.html", MOST_SHOWN});
    view_flag(view, "is_compared", suite->changes.count);
    view_flag(view, "has_repeats", pooling_is_needed(suite->report->profile, &suite->runs));
}

static bool describe(struct report *report) {
    const struct nightly *nightly = report->nightly;
    const struct baseline *baseline =
        nightly && nightly->baseline.state == BASELINE_READ ? &nightly->baseline : NULL;
    struct suite suite = {report, runs_of(report->profile)};
    struct figures own = {0};
    if (suite.runs.count > 1 || pooling_is_needed(report->profile, &suite.runs) ||
        (baseline && baseline->runs.left_out.count)) {
        if (!nightly)
            figures_add_runs(&own, &report->catalog, &suite.runs);
        const struct figures *figures = nightly ? &nightly->figures : &own;
        if (figures->run_count)
            describe_runs(&suite, figures, baseline);
    }
    figures_free(&own);
    runs_free(&suite.runs);
    vec_free(&suite.columns);
    table_free(&suite.changes);
    table_free(&suite.news);
    return true;
}

const struct topic suite_topic = {"suite", .describe = describe};
