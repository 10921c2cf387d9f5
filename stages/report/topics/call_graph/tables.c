#include "stages/report/topics/call_graph/tables.h"

#include "pipeline/base/intern.h"
#include "stages/report/html/site.h"
#include "stages/report/model/measures.h"

/* Functions beyond the listed ones have no tables of callers and callees. */
enum { MOST_LISTED = 600, MOST_NEIGHBOURS = 12, TOP_ROWS = 10 };

static void add_identity(const struct graph *graph, const struct call_function_record *function,
                         cJSON *item) {
    view_text(item, "name", function->name);
    view_text(item, "image", graph_image_path(graph, function));
    view_text(item, "page", graph_code_link(graph->report, function));
    view_number(item, "id", function->index);
    if (function->kind == FRAME_INLINED)
        view_flag(item, "inlined", true);
    if (function->kind == FRAME_THREAD)
        view_flag(item, "thread", true);
    if (function->kind == FRAME_UNNAMED)
        view_flag(item, "unnamed", true);
}

static void add_neighbours(const struct graph *graph, const struct call_pairs *pairs,
                           uint64_t index, size_t most, cJSON *list) {
    size_t first = index ? vec_rank(pairs, owner, index - 1) : 0,
           end = vec_rank(pairs, owner, index);
    for (size_t i = first; i < min_u64(end, first + most); i++) {
        const struct call_pair *pair = &pairs->items[i];
        cJSON *item = view_object(list, NULL);
        add_identity(graph, graph_function(graph, pair->other), item);
        graph_add_amount(graph, pair->samples, pair->period, item);
        if (graph->measure->kind == MEASURE_TRACE)
            view_number(item, "calls", pair->calls);
    }
    if (end - first > most)
        view_number(view_object(list, NULL), "others", end - first - most);
}

cJSON *tables_add_function(const struct graph *graph, const struct call_function_record *function,
                           size_t most_neighbours, cJSON *parent) {
    cJSON *item = view_object(parent, NULL);
    add_identity(graph, function, item);
    graph_add_amount(graph, function->self_samples, function->self_period,
                     view_object(item, "self"));
    graph_add_amount(graph, function->samples, function->period, view_object(item, "children"));
    if (graph->measure->kind == MEASURE_TRACE)
        view_number(item, "calls", function->calls);
    if (function->deepest > 1 && function->kind == FRAME_CODE)
        view_number(item, "deepest", function->deepest);
    if (most_neighbours) {
        add_neighbours(graph, &graph->callers, function->index, most_neighbours,
                       view_array(item, "callers"));
        add_neighbours(graph, &graph->callees, function->index, most_neighbours,
                       view_array(item, "callees"));
    }
    return item;
}

/* Of functions that are on the same paths, the one with most of its own comes first. */
static int compare_children(const void *left_item, const void *right_item) {
    const struct call_function_record *left = *(struct call_function_record *const *)left_item,
                                      *right = *(struct call_function_record *const *)right_item;
    return left->period != right->period ? compare_u64(right->period, left->period)
                                         : compare_u64(left->index, right->index);
}

void tables_add_functions(struct graph *graph, cJSON *parent) {
    VEC(const struct call_function_record *) sorted = {0};
    slice_each (function, graph->functions)
        vec_push(&sorted, function);
    memory_sort(sorted.items, sorted.count, sizeof(struct call_function_record *),
                compare_children);
    cJSON *functions = view_array(parent, "functions"), *threads = view_array(parent, "threads");
    cJSON *by_self = view_array(graph->view, "by_self"),
          *by_children = view_array(graph->view, "by_children"),
          *listed = view_array(graph->view, "listed");
    size_t count = 0, left_out = 0;
    vec_each (item, &sorted) {
        if ((*item)->kind == FRAME_THREAD) {
            tables_add_function(graph, *item, 0, threads);
            continue;
        }
        bool is_listed = count < MOST_LISTED || (*item)->index < MOST_LISTED / 2;
        cJSON *row = tables_add_function(graph, *item, is_listed ? MOST_NEIGHBOURS : 0, functions);
        if (is_listed) {
            view_alias(listed, NULL, row);
            table_at(&graph->listed, (*item)->index, 0);
        }
        left_out += !is_listed;
        if (count++ < TOP_ROWS)
            view_alias(by_children, NULL, row);
    }
    view_number(graph->view, "left_out", left_out);
    for (size_t i = 0; i < min_u64(graph->functions.count, TOP_ROWS); i++)
        if (graph->functions.items[i].self_samples)
            tables_add_function(graph, &graph->functions.items[i], 0, by_self);
    vec_free(&sorted);
}

struct stack {
    uint64_t period, samples;
    size_t node, parent; /* indexes; a thread is its own parent */
    size_t owner;        /* the node whose stack this one's samples count toward */
    size_t heaviest;     /* of the nodes that count toward this one */
};

static int compare_stacks(const void *left_item, const void *right_item) {
    const struct stack *left = left_item, *right = right_item;
    return left->period != right->period ? compare_u64(right->period, left->period)
                                         : compare_u64(left->node, right->node);
}

static struct stack *sum_stacks(const struct graph *graph) {
    struct stack *stacks = memory_zeroed(graph->nodes.count + 1, sizeof *stacks);
    VEC(size_t) path = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct call_node_record *node = &graph->nodes.items[i];
        path.count = min_u64(path.count, node->depth);
        size_t parent = path.count ? *vec_last(&path) : i;
        vec_push(&path, i);
        const struct call_node_record *host = &graph->nodes.items[stacks[parent].owner];
        bool joins = parent != i && host->depth &&
                     graph_is_kernel(graph, graph_function(graph, node->function)) &&
                     !graph_is_kernel(graph, graph_function(graph, host->function));
        stacks[i] = (struct stack){.node = i, parent, joins ? stacks[parent].owner : i, i};
        struct stack *owner = &stacks[stacks[i].owner];
        owner->period += node->self_period;
        owner->samples += node->self_samples;
        if (node->self_period > graph->nodes.items[owner->heaviest].self_period)
            owner->heaviest = i;
    }
    vec_free(&path);
    return stacks;
}

static struct heavy_stack name_stack(const struct graph *graph, const struct stack *stacks,
                                     const struct stack *stack) {
    const struct call_node_record *nodes = graph->nodes.items;
    size_t depth = 0, at = stack->node;
    for (; stacks[at].parent != at; at = stacks[at].parent)
        depth++;
    size_t shown = min_u64(depth, STACK_FRAMES);
    struct heavy_stack heavy = {
        nodes[at].name,
        .frame_count = shown,
        depth - shown,
        stack->samples,
        stack->period,
        graph_is_kernel(graph, graph_function(graph, nodes[stack->node].function)),
        stack->heaviest != stack->node};
    for (at = stack->node; shown--; at = stacks[at].parent)
        heavy.frames[shown] = graph_function(graph, nodes[at].function);
    return heavy;
}

size_t tables_find_stacks(const struct graph *graph, struct heavy_stack heavy[MOST_STACKS]) {
    size_t count = graph->nodes.count;
    struct stack *stacks = sum_stacks(graph);
    VEC(struct stack) sorted = {0};
    for (size_t i = 0; i < count; i++)
        if (stacks[i].period)
            vec_push(&sorted, stacks[i]);
    vec_sort(&sorted, compare_stacks);
    size_t found = min_u64(sorted.count, MOST_STACKS);
    for (size_t i = 0; i < found; i++)
        heavy[i] = name_stack(graph, stacks, &sorted.items[i]);
    vec_free(&sorted);
    free(stacks);
    return found;
}

void tables_add_stacks(const struct graph *graph, cJSON *parent) {
    struct heavy_stack stacks[MOST_STACKS], *end = stacks + tables_find_stacks(graph, stacks);
    cJSON *list = view_array(parent, "stacks");
    for (const struct heavy_stack *stack = stacks; stack < end; stack++) {
        cJSON *item = view_object(list, NULL);
        view_text(item, "thread", stack->thread);
        view_flag(item, "kernel_thread", stack->is_kernel_thread);
        view_number(item, "outer_frames", stack->outer_frames);
        cJSON *frames = view_array(item, "frames"), *path = view_array(item, "path");
        const char *code = NULL;
        for (size_t i = 0; i < stack->frame_count; i++) {
            const struct call_function_record *function = stack->frames[i];
            const char *own = graph_code_link(graph->report, function),
                       *callers = graph_callers_link(graph, function);
            cJSON *step = view_object(path, NULL);
            view_text(frames, NULL, function->name);
            view_text(step, "name", function->name);
            view_text(step, "link", callers ? callers : own);
            code = own ? own : code;
        }
        view_text(item, "code_link", code);
        view_flag(item, "in_kernel", stack->is_in_kernel);
        graph_add_amount(graph, stack->samples, stack->period, item);
    }
}

static enum flame_style style_of(const struct graph *graph,
                                 const struct call_function_record *function) {
    switch (function->kind) {
    case FRAME_THREAD:
        return FLAME_THREAD;
    case FRAME_MARK:
        return FLAME_MARK;
    case FRAME_INLINED:
        return FLAME_INLINED;
    default:
        return graph_is_kernel(graph, function)  ? FLAME_KERNEL
               : function->kind == FRAME_UNNAMED ? FLAME_UNNAMED
                                                 : FLAME_USER;
    }
}

static const char *period_unit(const struct measure_record *measure) {
    return measure_is_time(measure)         ? "ns"
           : measure->kind == MEASURE_TRACE ? intern_format("%ss", measure_sample_unit(measure))
           : measure->samples == measure->period ? "samples"
                                                 : "events";
}

void tables_add_flame(const struct graph *graph, size_t most_nodes, cJSON *parent) {
    struct flame flame = {.unit = period_unit(graph->measure), .most_nodes = most_nodes};
    struct flame_node *kinds = memory_zeroed(graph->functions.count + 1, sizeof *kinds);
    slice_each (node, graph->nodes) {
        struct flame_node *kind = &kinds[min_u64(node->function, graph->functions.count)];
        if (!kind->name) {
            const struct call_function_record *function = graph_function(graph, node->function);
            const char *image = graph_image_path(graph, function);
            *kind = (struct flame_node){function->name, .style = style_of(graph, function),
                                        image ? site_label(graph->report, image) : NULL,
                                        .callers_link = graph_callers_link(graph, function),
                                        graph_code_link(graph->report, function)};
        }
        kind->depth = node->depth;
        kind->value = node->period;
        kind->calls = node->calls;
        vec_push(&flame.nodes, *kind);
    }
    free(kinds);
    flame_describe(&flame, parent, "flame");
    vec_free(&flame.nodes);
}
