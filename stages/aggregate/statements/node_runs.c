#include "stages/aggregate/statements/node_runs.h"

#include "pipeline/analysis/run_set.h"
#include "stages/aggregate/statements/weights.h"

enum { DEEPEST_CALLER = 64 };

/* Whichever run is in `from` is in `to`. */
struct implication {
    uint8_t *from, *to;
};

struct function_runs {
    const struct statement_request *request;
    struct source_evidence *source;
    const struct outline_function *function;
    struct flow_graph graph;
    VEC(struct implication) implications;
};

static uint8_t *node_set(const struct function_runs *work, uint32_t node) {
    return work->source->runs + (work->function->first_node + node) * work->source->run_set_size;
}

static uint32_t first_edge(const struct function_runs *work) {
    return work->graph.nodes.items->is->first_edge;
}

static uint8_t *edge_set(const struct function_runs *work, uint32_t edge) {
    const struct source_evidence *source = work->source;
    return source->runs +
           (source->outline.nodes.count + first_edge(work) + edge) * source->run_set_size;
}

/* False if nothing witnesses that cause. */
static bool add_witnesses(const struct function_runs *work, uint32_t cause, uint8_t *set) {
    const struct statement_request *request = work->request;
    __typeof__(work->source->witnesses) all = work->source->witnesses;
    size_t end = vec_rank(&all, cause, cause), first = cause ? vec_rank(&all, cause, cause - 1) : 0;
    for (size_t i = first; i < end; i++) {
        uint64_t address = all.items[i].address;
        if (!all.items[i].needs_both_ways) {
            run_set_join(set, request->runs_at(request->owner, address));
            continue;
        }
        struct bytes taken = request->runs_at(request->owner, address + WAY_BYTE_TAKEN),
                     not_taken = request->runs_at(request->owner, address + WAY_BYTE_NOT_TAKEN);
        for (size_t at = 0; at < taken.size; at++)
            set[at] |= taken.data[at] & not_taken.data[at];
    }
    return first < end;
}

static enum state state_of(struct verdict verdict) {
    return verdict.count ? STATE_RAN : verdict.unsure ? STATE_UNKNOWN : STATE_NEVER;
}

static void load_verdicts(struct function_runs *work) {
    struct flow_graph *graph = &work->graph;
    graph_load(graph, work->source, work->function);
    weights_assign(graph);
    graph->trusts_macros = true;
    vec_each (node, &graph->nodes)
        node->state = state_of(node->evidence->verdict);
    vec_each (edge, &graph->edges)
        edge->state = state_of(edge->evidence->verdict);
}

/* Where its head left no sign, it ran whenever its caller did, or else any of its code. */
static void add_entry(const struct function_runs *work, struct bytes of_caller) {
    uint32_t entry = work->function->first_node;
    if (add_witnesses(work, entry, node_set(work, 0)) || run_set_join(node_set(work, 0), of_caller))
        return;
    for (uint32_t i = 1; i < work->function->node_count; i++)
        add_witnesses(work, entry + i, node_set(work, 0));
}

static void add_evidence(const struct function_runs *work) {
    const struct flow_graph *graph = &work->graph;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct flow_node *node = &graph->nodes.items[i];
        if (node->state != STATE_RAN)
            continue;
        if (node->weight >= WEIGHT_FIRM)
            add_witnesses(work, work->function->first_node + i, node_set(work, i));
        if (!add_witnesses(work, node->evidence->cause, node_set(work, i)))
            run_set_join(node_set(work, i), runs_of_node(work->source, work->function->first_node));
    }
    for (uint32_t i = 0; i < graph->edges.count; i++)
        if (graph->edges.items[i].state == STATE_RAN)
            add_witnesses(work, CAUSE_IS_EDGE | (first_edge(work) + i), edge_set(work, i));
}

static void imply_only_edge(struct function_runs *work, uint32_t index, bool is_in) {
    const struct flow_graph *graph = &work->graph;
    const struct flow_node *node = &graph->nodes.items[index];
    uint32_t possible = 0, last = 0;
    for (uint32_t i = 0; i < graph_side_count(node, is_in); i++) {
        uint32_t edge = graph_side_edge(graph, node, is_in, i);
        if (graph->edges.items[edge].state != STATE_NEVER) {
            possible++;
            last = edge;
        }
    }
    if (possible == 1)
        vec_push(&work->implications,
                 (struct implication){node_set(work, index), edge_set(work, last)});
}

static void imply_by_flow(struct function_runs *work, bool is_forward) {
    const struct flow_graph *graph = &work->graph;
    uint32_t *dominators = graph_dominators(graph, is_forward);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct flow_node *node = &graph->nodes.items[i];
        if (dominators[i] < graph->nodes.count)
            vec_push(&work->implications,
                     (struct implication){node_set(work, i), node_set(work, dominators[i])});
        if (is_forward ? i && !(node->is->flags & NODE_IS_OPEN) : graph_goes_on(graph, node))
            imply_only_edge(work, i, is_forward);
    }
    free(dominators);
}

/* An edge may be known only from the counts, as a switch's way past its cases often is. A run that
 * reached both its ends took it if it took no other, or if it is the only such run. */
static void add_by_elimination(const struct function_runs *work, uint32_t edge) {
    const struct flow_graph *graph = &work->graph;
    const struct flow_edge *way = &graph->edges.items[edge];
    const struct flow_node *from = &graph->nodes.items[way->from];
    uint8_t *set = edge_set(work, edge);
    struct bytes runs = {set, work->source->run_set_size};
    if (way->state != STATE_RAN || run_set_count(runs))
        return;
    for (size_t at = 0; at < runs.size; at++)
        set[at] = node_set(work, way->from)[at] & node_set(work, way->to)[at];
    if (run_set_count(runs) == 1)
        return;
    for (uint32_t other = from->first_out; other < from->first_out + from->out_count; other++) {
        struct bytes others = {edge_set(work, other), runs.size};
        enum state state = graph->edges.items[other].state;
        if (other == edge || state == STATE_NEVER)
            continue;
        bool is_known = state == STATE_RAN && run_set_count(others);
        for (size_t at = 0; at < runs.size; at++)
            set[at] &= is_known ? ~others.data[at] : 0;
    }
}

static void spread(struct function_runs *work, bool has_gaps) {
    const struct flow_graph *graph = &work->graph;
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const struct flow_edge *edge = &graph->edges.items[i];
        vec_push(&work->implications,
                 (struct implication){edge_set(work, i), node_set(work, edge->from)});
        vec_push(&work->implications,
                 (struct implication){edge_set(work, i), node_set(work, edge->to)});
    }
    if (!has_gaps) {
        imply_by_flow(work, true);
        imply_by_flow(work, false);
    }
    size_t count = work->implications.count;
    for (bool has_grown = true, is_reversed = false; has_grown; is_reversed = !is_reversed) {
        has_grown = false;
        for (size_t i = 0; i < count; i++) {
            struct implication each = work->implications.items[is_reversed ? count - 1 - i : i];
            has_grown |=
                run_set_join(each.to, (struct bytes){each.from, work->source->run_set_size});
        }
    }
    for (uint32_t i = 0; !has_gaps && i < graph->edges.count; i++)
        add_by_elimination(work, i);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_CALLER deep */
static void find_in_function(const struct statement_request *request,
                             struct source_evidence *source, size_t index, unsigned depth) {
    struct function_evidence *evidence = &source->functions[index];
    if (evidence->reach != REACH_RAN || evidence->has_runs || depth == DEEPEST_CALLER)
        return;
    evidence->has_runs = true;
    struct node_ref caller = evidence->caller;
    if (caller.source)
        find_in_function(request, caller.source, node_of(caller)->function, depth + 1);
    struct function_runs work = {request, source, &source->outline.functions.items[index]};
    load_verdicts(&work);
    add_entry(&work, caller.source ? runs_of_node(caller.source, caller.node) : (struct bytes){0});
    add_evidence(&work);
    spread(&work, request->has_gaps || evidence->has_untraced_code);
    graph_release(&work.graph);
    vec_free(&work.implications);
}

void node_runs_find(const struct outlined_sources *sources,
                    const struct statement_request *request) {
    if (!request->run_set_size)
        return;
    vec_each (source, sources) {
        const struct outline *outline = &(*source)->outline;
        (*source)->run_set_size = request->run_set_size;
        (*source)->runs =
            memory_zeroed(outline->nodes.count + outline->edges.count + 1, request->run_set_size);
    }
    vec_each (source, sources)
        for (size_t i = 0; i < (*source)->outline.functions.count; i++)
            find_in_function(request, *source, i, 0);
}
