/* A page for each change that is explained. */
#include "pipeline/base/intern.h"
#include "stages/report/model/measures.h"
#include "stages/report/topics/comparison/parts.h"

#include <math.h>

enum { MOST_LINES = 60, MOST_PARTS = 40 };

static const char *page_of(size_t number) {
    return intern_format("changes/%zu.html", number);
}

const char *baseline_link_to_reason(const struct change *change) {
    return change && change->explanation ? page_of(change->explanation) : NULL;
}

static double size_of_change(const double values[2]) {
    return fabs(values[AFTER] - values[BEFORE]);
}

static void add_values(const struct metric *metric, const double values[2], cJSON *parent,
                       const char *key) {
    if (values[BEFORE] <= 0 && values[AFTER] <= 0)
        return;
    cJSON *item = view_object(parent, key), *text = view_object(item, "text");
    double change = values[AFTER] - values[BEFORE];
    view_real(item, "before", values[BEFORE]);
    view_real(item, "after", values[AFTER]);
    view_real(item, "change", change);
    view_flag(item, "is_up", change > 0);
    view_flag(item, "is_large", metric_change_is_large(metric, values[BEFORE], values[AFTER]));
    view_text(text, "before", metric_value_text(metric, values[BEFORE]));
    view_text(text, "after", metric_value_text(metric, values[AFTER]));
    view_format(text, "change", "%s%s",
                change > 0   ? "+"
                : change < 0 ? "-"
                             : "",
                metric_value_text(metric, fabs(change)));
}

static uint64_t place_of(const struct explained_line *line) {
    return line->number[AFTER] ? line->number[AFTER] : line->number[BEFORE];
}

static int compare_places(const void *left_item, const void *right_item) {
    const struct explained_line *left = left_item, *right = right_item;
    int order = compare_u64(place_of(left) - 1, place_of(right) - 1);
    return order ? order : compare_u64(left->number[AFTER], right->number[AFTER]);
}

static double change_of_line(const struct explained_line *line) {
    return size_of_change(line->own) + size_of_change(line->in_callees);
}

static int compare_lines(const void *left, const void *right) {
    int order = compare_doubles(&(double){change_of_line(right)}, &(double){change_of_line(left)});
    return order ? order : compare_places(left, right);
}

static void add_lines(struct report *report, struct explanation *explanation, cJSON *item,
                      struct table *marks) {
    const struct target *target = explanation->targets[AFTER], *old = explanation->targets[BEFORE];
    struct catalog *old_catalog = (struct catalog *)&report->nightly->baseline.catalog;
    vec_sort(&explanation->lines, compare_lines);
    size_t count = min_u64(explanation->lines.count, MOST_LINES);
    uint64_t first = count ? place_of(explanation->lines.items) : 0;
    memory_sort(explanation->lines.items, count, sizeof *explanation->lines.items, compare_places);
    cJSON *rows = view_array(item, "lines");
    bool has_callees = false;
    for (const struct explained_line *line = explanation->lines.items;
         count && line < explanation->lines.items + count; line++) {
        cJSON *row = view_object(rows, NULL);
        bool is_new = line->number[AFTER] && !line->number[BEFORE] &&
                      (explanation->has_both_texts || !old),
             is_gone = line->number[BEFORE] && !line->number[AFTER];
        view_number(row, "line", line->number[AFTER]);
        view_number(row, "baseline_line", line->number[BEFORE]);
        view_text(row, "presence", is_new ? "new" : is_gone ? "gone" : NULL);
        view_flag(row, "changed_most", place_of(line) == first && change_of_line(line) > 0);
        if (is_gone) {
            site_add_text(catalog_file(old_catalog, old->file), line->number[BEFORE], row, "text");
        } else if (line->number[AFTER]) {
            site_add_text(catalog_file(&report->catalog, target->file), line->number[AFTER], row,
                          "text");
            view_text(
                row, "link",
                site_want(report, site_link_to_line(report, target->file, line->number[AFTER])));
        }
        if (is_new)
            table_at(marks, table_key(target->file), line->number[AFTER])->pointer = "new";
        add_values(explanation->metric, line->own, row, "own");
        add_values(explanation->metric, line->in_callees, row, "in_callees");
        has_callees |= line->in_callees[BEFORE] + line->in_callees[AFTER] > 0;
    }
    view_flag(item, "has_callees", has_callees);
    view_flag(item, "has_both_texts", explanation->has_both_texts || !old);
    view_number(item, "lines_left_out", explanation->lines.count - count);
}

static int compare_parts(const void *left_item, const void *right_item) {
    const struct explained_part *left = left_item, *right = right_item;
    int order = compare_doubles(&(double){size_of_change(right->cost)},
                                &(double){size_of_change(left->cost)});
    if (!order)
        order = compare_doubles(&(double){size_of_change(right->calls)},
                                &(double){size_of_change(left->calls)});
    if (!order)
        order = right->is_image - left->is_image;
    return order ? order : strcmp(left->name, right->name);
}

static const char *link_to_part(struct report *report, const struct explanation *whole,
                                const struct target *target) {
    const struct explanations *all = &report->nightly->explanations;
    vec_each (other, all)
        if (other != whole && other->targets[AFTER] == target && other->metric == whole->metric)
            return page_of((size_t)(other - all->items) + 1);
    return target ? site_link_to_target(report, target) : NULL;
}

static void add_parts(struct report *report, struct explanation *explanation, cJSON *item) {
    vec_sort(&explanation->parts, compare_parts);
    size_t count = min_u64(explanation->parts.count, MOST_PARTS);
    cJSON *rows = view_array(item, "parts");
    for (size_t i = 0; i < count; i++) {
        const struct explained_part *part = &explanation->parts.items[i];
        cJSON *row = view_object(rows, NULL);
        view_text(row, "name", part->name);
        view_text(row, "kind", part->is_image ? "image" : part->is_inlined ? "inlined" : NULL);
        view_text(row, "link", link_to_part(report, explanation, part->target));
        add_values(explanation->metric, part->cost, row, "cost");
        add_values(&metrics[METRIC_CALLS], part->calls, row, "calls");
    }
    view_flag(item, "has_calls", explanation->has_calls);
    view_number(item, "parts_left_out", explanation->parts.count - count);
}

/* False unless both nights have it. */
static bool values_of(const struct explanation *explanation, const struct metric *metric,
                      const char *source, double values[2]) {
    for (size_t side = BEFORE; side <= AFTER; side++) {
        const struct reading *reading = target_reading(explanation->targets[side], metric, source);
        values[side] = reading ? reading->amount.part : 0;
    }
    return values[BEFORE] > 0 && values[AFTER] > 0;
}

/* Splits the change into how many there were, and what each cost. */
static void add_factors(const struct explanation *explanation, const double counts[2], cJSON *item,
                        const char *key) {
    double costs[2];
    if (!values_of(explanation, explanation->metric, explanation->source, costs))
        return;
    double each[2] = {costs[BEFORE] / counts[BEFORE], costs[AFTER] / counts[AFTER]},
           of_count = log(counts[AFTER] / counts[BEFORE]),
           of_each = log(each[AFTER] / each[BEFORE]);
    cJSON *factors = view_object(item, key);
    add_values(&metrics[METRIC_CALLS], counts, factors, "count");
    view_text(factors, "count_change",
              metric_change_text(explanation->metric, counts[BEFORE], counts[AFTER]));
    view_text(factors, "each_change",
              metric_change_text(explanation->metric, each[BEFORE], each[AFTER]));
    /* A factor is named if it makes a fifth of the change. */
    view_flag(factors, "are_more", of_count > fabs(of_each) / 4);
    view_flag(factors, "are_fewer", of_count < -fabs(of_each) / 4);
    view_flag(factors, "are_longer", of_each > fabs(of_count) / 4);
    view_flag(factors, "are_shorter", of_each < -fabs(of_count) / 4);
}

static void add_causes(const struct explanation *explanation, cJSON *item) {
    double counts[2];
    if (values_of(explanation, &metrics[METRIC_CALLS], NULL, counts))
        add_factors(explanation, counts, item, "calls");
    if (!metric_follows_pace(explanation->metric, explanation->source))
        return;
    vec_each (reading, &explanation->targets[AFTER]->readings)
        if ((reading->metric == &metrics[METRIC_INSTRUCTIONS] ||
             (reading->metric == &metrics[METRIC_EVENTS] &&
              string_equals(measure_plain_name(reading->source), "instructions"))) &&
            values_of(explanation, reading->metric, reading->source, counts)) {
            add_factors(explanation, counts, item, "instructions");
            return;
        }
}

cJSON *baseline_describe_reasons(struct report *report, cJSON *comparison,
                                 struct table *line_marks) {
    const struct explanations *all = &report->nightly->explanations;
    cJSON *list = view_array(comparison, "explanations");
    vec_each (explanation, all) {
        const struct target *target = explanation->targets[AFTER];
        cJSON *item = baseline_describe_change(report, explanation->change, list);
        view_text(item, "explained", metric_title(explanation->metric, explanation->source));
        view_flag(item, "is_function", target->level == LEVEL_FUNCTION);
        view_flag(item, "is_sampled", !string_equals(explanation->source, TRACE_SOURCE));
        if (target->level == LEVEL_FUNCTION) {
            add_causes(explanation, item);
            add_lines(report, explanation, item, line_marks);
        }
        add_parts(report, explanation, item);
    }
    return list;
}

bool baseline_write_reasons(struct report *report, const cJSON *reasons) {
    size_t number = 0;
    for (const cJSON *item = reasons ? reasons->child : NULL; item; item = item->next) {
        cJSON *page = view_object(NULL, NULL);
        view_format(page, "title", "Why %s changed",
                    target_title(report->nightly->explanations.items[number].targets[AFTER]));
        view_alias(page, "why", item);
        if (!report_write_page(report, "comparison/why.html", page_of(++number), page))
            return false;
    }
    return true;
}
