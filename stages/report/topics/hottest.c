#include "stages/report/topics/hottest.h"

#include "pipeline/base/wording.h"

enum { PLOTTED_FUNCTIONS = 12, LONGEST_LABEL = 28 };

static int compare_amounts(const void *left_item, const void *right_item) {
    const struct hot_function *left = left_item, *right = right_item;
    int order = compare_u64(right->amount, left->amount);
    return order ? order : compare_u64((uintptr_t)left->is->record, (uintptr_t)right->is->record);
}

void hottest_show(struct report *report, struct hot_functions *functions, uint64_t total,
                  const char *key) {
    vec_sort(functions, compare_amounts);
    cJSON *plot = plots_add(&report->plots, "hottest-functions", "execution/hottest.gp");
    cJSON *bars = view_array(plot, "bars"), *top = view_array(report->view, key);
    size_t count = min_u64(functions->count, PLOTTED_FUNCTIONS);
    view_number(plot, "count", count);
    view_share(plot, "most", functions->items->amount, total);
    for (size_t i = 0; i < count; i++) {
        const struct subject *function = &functions->items[i].is->is;
        cJSON *bar = view_object(bars, NULL);
        plots_label(&report->plots, bar, "name", function->name, LONGEST_LABEL);
        double share = (double)functions->items[i].amount / (double)max_u64(total, 1);
        plots_label(&report->plots, bar, "figure", wording_percent(share), LONGEST_LABEL);
        view_real(bar, "share", share);
        view_alias(top, NULL, function->row);
    }
}
