#include "stages/aggregate/statements/calls.h"

#include "pipeline/analysis/lookup.h"
#include "pipeline/base/text.h"
#include "stages/aggregate/statements/counts.h"
#include "stages/aggregate/statements/solver.h"

struct function_ref {
    struct source_evidence *source;
    uint32_t index;
};

struct function_refs {
    struct function_ref *items;
    size_t count, capacity;
};

struct deciding {
    const struct outlined_sources *sources;
    const struct statement_request *request;
    struct table by_name; /* function_refs */
    struct table by_call; /* by a node's evidence: the function_refs that are inlined there */
    struct function_refs waiting;
    struct flow_graph graph;
    bool has_cxx;
    bool is_from_llvm; /* which keeps no trace of a function that it dropped */
};

static const struct outline_function *outline_of(struct function_ref ref) {
    return &ref.source->outline.functions.items[ref.index];
}

static struct function_evidence *function_of(struct function_ref ref) {
    return &ref.source->functions[ref.index];
}

static void list_under(struct table *table, const void *key, struct function_ref ref) {
    struct table_entry *entry = table_at(table, table_key(key), 0);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct function_refs));
    struct function_refs *refs = entry->pointer;
    if (!refs->count || function_of(*vec_last(refs)) != function_of(ref))
        vec_push(refs, ref);
}

static struct function_refs listed_under(const struct table *table, const void *key) {
    const struct table_entry *entry = table_find(table, table_key(key), 0);
    return entry ? *(struct function_refs *)entry->pointer : (struct function_refs){0};
}

static void free_lists(struct table *table) {
    for (struct table_entry *entry = NULL; (entry = table_next(table, entry));)
        vec_free((struct function_refs *)entry->pointer);
    table_free_pointers(table);
}

static void raise_to(struct deciding *deciding, struct function_ref ref, enum reach reach,
                     struct node_ref caller) {
    struct function_evidence *function = function_of(ref);
    if (reach == REACH_RAN && function->anywhere &&
        !function->ran) /* the call may be of a namesake */
        reach = REACH_MAYBE;
    if (reach <= function->reach)
        return;
    function->reach = reach;
    function->caller = caller;
    vec_push(&deciding->waiting, ref);
}

static void sum_signs(struct function_ref ref) {
    struct function_evidence *function = function_of(ref);
    const struct node_evidence *nodes = ref.source->nodes + outline_of(ref)->first_node;
    for (const struct node_evidence *node = nodes; node < nodes + outline_of(ref)->node_count;
         node++) {
        function->anywhere |= node->anywhere;
        function->ran |= node->ran;
        function->is_folded |= node->is_folded;
        function->has_untraced_code |= node->has_untraced_code;
    }
}

static void list_inlined(struct deciding *deciding) {
    struct inlined_slice copies =
        profile_match(deciding->request->profile, inlined, 1, deciding->request->image);
    slice_each (copy, copies) {
        struct node_ref entry = sources_node_at(deciding->sources, copy->file, copy->line, 0);
        if (!entry.source || node_of(entry)->kind != NODE_ENTRY)
            continue;
        struct function_ref callee = {entry.source, node_of(entry)->function};
        struct node_ref call =
            sources_node_at(deciding->sources, copy->call_file, copy->call_line, copy->call_column);
        if (call.source && node_of(call)->kind != NODE_EXIT && node_of(call)->kind != NODE_ENTRY &&
            copy->call_column)
            list_under(&deciding->by_call, evidence_of(call), callee);
        else
            function_of(callee)->has_other_callers = true;
        function_of(callee)->is_inlined = true;
    }
}

static bool is_header(const char *path) {
    return !string_ends_with(path, ".c") && !string_ends_with(path, ".cc") &&
           !string_ends_with(path, ".cpp") && !string_ends_with(path, ".cxx");
}

static enum reach own_reach(const struct deciding *deciding, struct function_ref ref) {
    const struct function_evidence *function = function_of(ref);
    const struct outline_function *outline = outline_of(ref);
    const struct node_evidence *entry = &ref.source->nodes[outline->first_node];
    /* Code that ran behind an idle entry may be another's merged tail. The callers then decide. */
    bool is_evident = function->ran & (SIGN_BRANCH | SIGN_EFFECT | SIGN_MARKER) &&
                      (entry->ran || !(entry->anywhere & SIGN_MARKER));
    if (is_evident || (function->ran && (function->has_other_callers || !function->is_inlined)))
        return REACH_RAN;

    if (function->is_folded)
        return REACH_MAYBE;
    /* What a C++ header defines is inline, if only by a macro. */
    bool is_on_demand = outline->is_on_demand || (deciding->has_cxx && is_header(ref.source->path));
    return function->is_compiled || !(is_on_demand || outline->may_be_absent) ? REACH_NEVER
                                                                              : REACH_ABSENT;
}

static void keep_verdicts(struct function_ref ref, const struct flow_graph *graph) {
    const struct outline_function *function = outline_of(ref);
    for (uint32_t i = 0; i < function->node_count; i++) {
        const struct flow_node *node = &graph->nodes.items[i];
        ref.source->nodes[function->first_node + i].cause =
            node->cause + (node->cause & CAUSE_IS_EDGE ? graph->nodes.items->is->first_edge
                                                       : function->first_node);
        ref.source->nodes[function->first_node + i].went_one_way =
            node->is->kind == NODE_TEST && node->count &&
            (node->evidence->unplaced_branches == 1 || (node->is_counted && node->count == 1));
        enum unsure_reason reason = node->state == STATE_UNKNOWN ? solver_explain(graph, i) : SURE;
        ref.source->nodes[function->first_node + i].verdict = (struct verdict){node->count, reason};
        for (uint32_t at = 0; at < node->out_count; at++) {
            const struct flow_edge *edge = &graph->edges.items[node->first_out + at];
            const struct flow_node *to = &graph->nodes.items[edge->to];
            bool is_open = edge->state == STATE_UNKNOWN ||
                           (!edge->count && to->state == STATE_UNKNOWN && to->in_count == 1);
            ref.source->edges[node->is->first_edge + at].verdict =
                (struct verdict){edge->count, is_open ? solver_explain(graph, i) : SURE};
        }
    }
}

static void decide_alike(struct function_ref ref, struct verdict verdict) {
    const struct outline_function *function = outline_of(ref);
    for (uint32_t i = function->first_node; i < function->first_node + function->node_count; i++) {
        const struct outline_node *node = &ref.source->outline.nodes.items[i];
        ref.source->nodes[i].verdict = verdict;
        for (uint32_t at = node->first_edge; at < node->first_edge + node->edge_count; at++)
            ref.source->edges[at].verdict = verdict;
    }
}

static void decide(struct deciding *deciding, struct function_ref ref) {
    const struct function_evidence *function = function_of(ref);
    bool has_gaps = deciding->request->has_gaps || function->has_untraced_code;
    if (function->reach == REACH_RAN) {
        graph_load(&deciding->graph, ref.source, outline_of(ref));
        solver_decide(&deciding->graph, has_gaps);
        counts_fill(&deciding->graph, has_gaps);
        keep_verdicts(ref, &deciding->graph);
    } else if (function->reach == REACH_MAYBE && !has_gaps) {
        decide_alike(
            ref, (struct verdict){.unsure = function->is_folded ? UNSURE_FOLDED : UNSURE_NO_CODE});
    }
}

/* Code that stores, branches or calls cannot have run without a sign, and a long function does not
 * vanish whole. */
static bool could_run_unseen(struct function_ref ref) {
    enum { MOST_NODES = 12 };
    return !(function_of(ref)->anywhere & (SIGN_EFFECT | SIGN_BRANCH)) &&
           outline_of(ref)->node_count <= MOST_NODES;
}

static void find_calls_of_idle_code(const struct deciding *deciding,
                                    struct source_evidence *source) {
    vec_each (use, &source->outline.uses) {
        struct function_refs named = listed_under(&deciding->by_name, use->name);
        bool is_idle = use->is_call && named.count;
        vec_each (callee, &named)
            is_idle &= !function_of(*callee)->ran && !function_of(*callee)->is_folded &&
                       !could_run_unseen(*callee);
        source->nodes[use->node].calls_idle_code |= is_idle;
    }
}

static enum reach reach_of(struct node_ref at) {
    struct verdict verdict = evidence_of(at)->verdict;
    return verdict.count ? REACH_RAN : verdict.unsure ? REACH_MAYBE : REACH_NEVER;
}

static void pass_on_to_inlined(struct deciding *deciding, struct function_ref caller) {
    const struct outline_function *function = outline_of(caller);
    for (struct node_ref at = {caller.source, function->first_node};
         at.node < function->first_node + function->node_count; at.node++) {
        struct function_refs inlined = listed_under(&deciding->by_call, evidence_of(at));
        vec_each (callee, &inlined)
            if (function_of(*callee)->ran || could_run_unseen(*callee))
                raise_to(deciding, *callee, reach_of(at), at);
    }
}

/* LLVM leaves nothing of a call whose result it worked out while compiling. */
static bool was_worked_out(const struct deciding *deciding, struct function_ref caller,
                           struct node_ref call) {
    const struct function_evidence *function = function_of(caller);
    if (!deciding->is_from_llvm || node_of(call)->flags & NODE_HAS_MACRO)
        return false;
    return !function->ran || (evidence_of(call)->verdict.count &&
                              !(evidence_of(call)->anywhere & (SIGN_EFFECT | SIGN_BRANCH)));
}

static void pass_on_by_name(struct deciding *deciding, struct function_ref caller) {
    const struct outline_function *function = outline_of(caller);
    const struct outline *outline = &caller.source->outline;
    size_t first = 0;
    for (size_t end = outline->uses.count; first < end;)
        if (outline->uses.items[(first + end) / 2].node < function->first_node)
            first = (first + end) / 2 + 1;
        else
            end = (first + end) / 2;
    for (size_t i = first;
         i < outline->uses.count &&
         outline->uses.items[i].node < function->first_node + function->node_count;
         i++) {
        const struct outline_use *use = &outline->uses.items[i];
        struct node_ref at = {caller.source, use->node};
        struct function_refs named = listed_under(&deciding->by_name, use->name);
        vec_each (callee, &named) {
            const struct function_evidence *known = function_of(*callee);
            bool is_certain = named.count == 1 && use->is_call && !use->is_member;
            if ((!known->is_compiled && known->reach == REACH_ABSENT &&
                 (named.count > 1 || !use->is_call ||
                  !(deciding->is_from_llvm && function_of(caller)->is_compiled))))
                continue;
            enum reach reach = could_run_unseen(*callee) ? reach_of(at) : REACH_NEVER;
            if (reach == REACH_NEVER && reach_of(at) > REACH_NEVER && is_certain &&
                was_worked_out(deciding, caller, at))
                reach = REACH_MAYBE;

            raise_to(deciding, *callee, reach == REACH_RAN && !is_certain ? REACH_MAYBE : reach,
                     at);
        }
    }
}

void calls_decide(const struct outlined_sources *sources, const struct statement_request *request) {
    struct deciding deciding = {sources, request};
    struct function_slice functions = profile_match(request->profile, function, 1, request->image);
    slice_each (function, functions) {
        deciding.is_from_llvm |= function->producer == PRODUCER_LLVM;
        deciding.has_cxx |= *function->file && string_starts_with(function->origin, "_Z");
    }
    list_inlined(&deciding);
    vec_each (source, sources)
        for (struct function_ref ref = {*source}; ref.index < (*source)->outline.functions.count;
             ref.index++) {
            sum_signs(ref);
            if (*outline_of(ref)->name && !outline_of(ref)->may_be_absent)
                list_under(&deciding.by_name, outline_of(ref)->name, ref);
            raise_to(&deciding, ref, own_reach(&deciding, ref), (struct node_ref){0});
        }
    vec_each (source, sources)
        find_calls_of_idle_code(&deciding, *source);
    while (deciding.waiting.count) {
        struct function_ref ref = deciding.waiting.items[--deciding.waiting.count];
        decide(&deciding, ref);
        pass_on_to_inlined(&deciding, ref);
        pass_on_by_name(&deciding, ref);
    }
    free_lists(&deciding.by_name);
    free_lists(&deciding.by_call);
    vec_free(&deciding.waiting);
    graph_release(&deciding.graph);
}
