/* The differential flame graph. Paths are matched by the names along them. */
#include "pipeline/base/intern.h"
#include "stages/report/html/flame.h"
#include "stages/report/model/measures.h"
#include "stages/report/topics/call_graph/graph.h"
#include "stages/report/topics/comparison/parts.h"

struct path_ids {
    uint64_t *items;
    size_t count, capacity;
};

/* Numbers each distinct path from 1. Nodes come each before its callees; 0 if one is out of order.
 */
static uint64_t path_id(struct table *ids, struct path_ids *stack,
                        const struct call_node_record *node) {
    if (node->depth > stack->count)
        return 0;
    stack->count = node->depth;
    struct table_entry *entry =
        table_at(ids, stack->count ? *vec_last(stack) : 0, table_key(node->name));
    if (!entry->number)
        entry->number = ids->count;
    vec_push(stack, entry->number);
    return entry->number;
}

cJSON *baseline_describe_flame(const struct profile *before, struct report *report,
                               const struct measure_record *measure, cJSON *parent,
                               const char *key) {
    struct table ids = {0}, old_samples = {0};
    struct path_ids stack = {0};
    struct flame flame = {.unit = intern_format("%ss", measure_sample_unit(measure)),
                          .most_nodes = 1200};
    struct call_node_slice nodes = profile_match(before, call_node, 1, measure->event);
    slice_each (node, nodes) {
        table_at(&old_samples, path_id(&ids, &stack, node), 0)->number += node->samples;
        flame.baseline_total += node->depth ? 0 : node->samples;
    }
    stack.count = 0;
    nodes = profile_match(report->profile, call_node, 1, measure->event);
    slice_each (node, nodes) {
        uint64_t id = path_id(&ids, &stack, node);
        const struct call_function_record *function =
            profile_find(report->profile, call_function, 2, measure->event, node->function);
        if (id)
            vec_push(&flame.nodes,
                     (struct flame_node){node->name, node->depth, node->samples,
                                         table_at(&old_samples, id, 0)->number,
                                         .code_link =
                                             function ? graph_code_link(report, function) : NULL});
    }
    cJSON *graph = flame.baseline_total ? flame_describe(&flame, parent, key) : NULL;
    vec_free(&flame.nodes);
    vec_free(&stack);
    table_free(&ids);
    table_free(&old_samples);
    return graph;
}
