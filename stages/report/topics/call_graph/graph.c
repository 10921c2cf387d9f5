#include "stages/report/topics/call_graph/graph.h"

#include "pipeline/base/intern.h"
#include "stages/report/html/site.h"
#include "stages/report/model/measures.h"

#include <inttypes.h>

struct open_pair {
    struct call_pair pair;
    uint64_t open;
};

struct level {
    uint64_t function;
    size_t pair; /* from 1; 0 for a thread */
};

static int compare_pairs(const void *left_item, const void *right_item) {
    const struct call_pair *left = left_item, *right = right_item;
    return left->owner != right->owner     ? compare_u64(left->owner, right->owner)
           : left->period != right->period ? compare_u64(right->period, left->period)
                                           : compare_u64(left->other, right->other);
}

static void find_pairs(struct graph *graph) {
    struct table numbers = {0};
    VEC(struct open_pair) pairs = {0};
    VEC(struct level) path = {0};
    vec_push(&pairs, (struct open_pair){0});
    slice_each (node, graph->nodes) {
        for (; path.count > node->depth; path.count--)
            pairs.items[vec_last(&path)->pair].open--;
        size_t number = 0;
        if (path.count) {
            struct table_entry *entry =
                table_at(&numbers, vec_last(&path)->function, node->function);
            if (!entry->number) {
                entry->number = pairs.count;
                vec_push(&pairs, (struct open_pair){{entry->first, entry->second}});
            }
            number = entry->number;
        }
        struct open_pair *at = &pairs.items[number];
        at->pair.calls += node->calls;
        if (!at->open++) {
            at->pair.samples += node->samples;
            at->pair.period += node->period;
        }
        vec_push(&path, (struct level){node->function, number});
    }
    for (size_t i = 1; i < pairs.count; i++) {
        struct call_pair pair = pairs.items[i].pair;
        vec_push(&graph->callees, pair);
        vec_push(&graph->callers,
                 (struct call_pair){pair.other, pair.owner, pair.samples, pair.period, pair.calls});
    }
    vec_sort(&graph->callers, compare_pairs);
    vec_sort(&graph->callees, compare_pairs);
    table_free(&numbers);
    vec_free(&pairs);
    vec_free(&path);
}

void graph_init(struct graph *graph, struct report *report, const struct measure_record *measure,
                const char *page) {
    *graph = (struct graph){report, measure, page,
                            profile_match(report->profile, call_function, 1, measure->event),
                            profile_match(report->profile, call_node, 1, measure->event)};
    slice_each (function, graph->functions)
        if (function->kind == FRAME_CODE)
            table_at(&graph->by_place, table_key(function->image), function->address)->pointer =
                function;
    find_pairs(graph);
}

void graph_free(struct graph *graph) {
    vec_free(&graph->callers);
    vec_free(&graph->callees);
    table_free(&graph->by_place);
    table_free(&graph->listed);
}

bool graph_goes_by_stack(const struct graph *graph) {
    return graph->measure->kind == MEASURE_TRACEPOINT || graph->measure->kind == MEASURE_OFF_CPU;
}

const struct call_function_record *graph_function(const struct graph *graph, uint64_t index) {
    static const struct call_function_record none = {"", UINT64_MAX, FRAME_MARK, "[unknown]",
                                                     "", 0,          ""};
    return index < graph->functions.count ? &graph->functions.items[index] : &none;
}

const struct call_function_record *graph_find(const struct graph *graph,
                                              const struct function_record *function) {
    const struct table_entry *entry =
        table_find(&graph->by_place, table_key(function->image), function->address);
    return entry ? entry->pointer : NULL;
}

const char *graph_image_path(const struct graph *graph,
                             const struct call_function_record *function) {
    const struct image_subject *image = catalog_image(&graph->report->catalog, function->image);
    return image ? image->is.name : NULL;
}

bool graph_is_kernel(const struct graph *graph, const struct call_function_record *function) {
    const struct image_subject *image = catalog_image(&graph->report->catalog, function->image);
    return image && image->record->is_kernel;
}

const char *graph_code_link(struct report *report, const struct call_function_record *function) {
    const struct function_subject *subject =
        function->kind == FRAME_CODE
            ? catalog_function_at(catalog_image(&report->catalog, function->image),
                                  function->address)
            : NULL;
    return subject && subject->is.page ? subject->is.page
                                       : site_link_to_line(report, function->file, function->line);
}

const char *graph_duration(uint64_t nanoseconds) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    return intern_format("%.*f %s",
                         !unit || value >= 100 ? 0
                         : value >= 10         ? 1
                                               : 2,
                         value, units[unit]);
}

const char *graph_callers_link(const struct graph *graph,
                               const struct call_function_record *function) {
    return graph->measure->has_chains && table_find(&graph->listed, function->index, 0)
               ? intern_format("%s#f%" PRIu64, graph->page, function->index)
               : NULL;
}

void graph_add_amount(const struct graph *graph, uint64_t samples, uint64_t period, cJSON *item) {
    view_number(item, "samples", samples);
    view_number(item, "period", period);
    view_share(item, "share", period, graph->measure->period);
    if (measure_is_time(graph->measure))
        view_verbatim(item, "time", graph_duration(period));
}
