/* The metrics that no other topic lays out: each gets a tile, a column and a margin. */
#include "pipeline/analysis/metrics.h"
#include "pipeline/base/intern.h"
#include "stages/report/html/columns.h"

/* The topic's state: those that this profile has facts for. */
struct shown_metrics {
    const struct metric **items;
    size_t count, capacity;
};

static void add_value(const struct metric *metric, const void *sum, const void *total, cJSON *row) {
    if (!sum)
        return;
    /* A part that is no tally is a share of the run's. */
    struct amount amount = metric_amount(metric, sum, metric_part(metric, total));
    cJSON *item = view_object(view_shared_object(row, "metrics"), metric->name);
    if (metric->kind == KIND_TALLY)
        view_number(item, "value", metric_part(metric, sum));
    else
        view_real(item, "value", amount_value(amount));
    view_text(item, "text", metric_value_text(metric, amount_value(amount)));
}

static const void *total_of(struct report *report, const struct metric *metric) {
    return groups_find(catalog_groups(&report->catalog, metric->fields.type, NULL, 0),
                       (struct place){0});
}

static void describe_rows(struct report *report, const struct metric *metric,
                          const struct ranking *ranking) {
    const void *total = total_of(report, metric);
    vec_each (subject, ranking)
        add_value(metric, catalog_sum_of(&report->catalog, metric->fields.type, NULL, *subject),
                  total, (*subject)->row);
}

static bool describe(struct report *report) {
    struct shown_metrics *shown = report->state;
    metrics_each (metric) {
        const void *total = metric->has_own_layout ? NULL : total_of(report, metric);
        if (!total)
            continue;
        vec_push(shown, metric);
        columns_add(report, "metrics",
                    (struct column){metric->title, intern_format("metrics.%s.text", metric->name)});
        add_value(metric, total, total, report->summary);
        describe_rows(report, metric, &report->catalog.ranked_images);
        describe_rows(report, metric, &report->catalog.ranked_files);
        describe_rows(report, metric, &report->catalog.function_rows);
    }
    return true;
}

static void add_place(struct report *report, unsigned keys, struct place place, cJSON *row) {
    vec_each (metric, (struct shown_metrics *)report->state) {
        const struct groups *groups =
            catalog_groups(&report->catalog, (*metric)->fields.type, NULL, keys);
        add_value(*metric, groups_find(groups, place), total_of(report, *metric), row);
    }
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    add_place(report, BY_INSTRUCTION,
              (struct place){function->record->image, .address = listed.address}, row);
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t line,
                          cJSON *row) {
    add_place(report, BY_LINE, (struct place){.file = file->is.name, .line = line}, row);
}

static void release(void *state) {
    vec_free((struct shown_metrics *)state);
}

const struct topic metrics_topic = {"metrics",
                                    .describe = describe,
                                    .instruction_row = describe_instruction,
                                    .line_row = describe_line,
                                    .state_size = sizeof(struct shown_metrics),
                                    release};
