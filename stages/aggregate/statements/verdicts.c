#include "stages/aggregate/statements/verdicts.h"

#include "stages/aggregate/statements/node_runs.h"

static bool is_listed(struct node_ref at) {
    const struct node_evidence *evidence = evidence_of(at);
    if (at.source->functions[node_of(at)->function].reach == REACH_ABSENT)
        return false;
    return !(node_of(at)->flags & NODE_MAY_BE_ABSENT) || evidence->anywhere ||
           evidence->verdict.count;
}

/* A node with no code goes with its function. */
static struct verdict verdict_of(struct node_ref at, struct verdict verdict) {
    const struct function_evidence *function = &at.source->functions[node_of(at)->function];
    const struct node_evidence *evidence = evidence_of(at);
    verdict.is_not_traced = !verdict.count && !evidence->anywhere &&
                            (evidence->has_untraced_code || function->has_untraced_code);
    return verdict;
}

static struct verdict join(struct verdict left, struct verdict right) {
    uint64_t count = max_u64(left.count, right.count);
    return (struct verdict){count,
                            count         ? SURE
                            : left.unsure ? left.unsure
                                          : right.unsure,
                            left.is_not_traced && right.is_not_traced};
}

static void witness_outcome(struct judged_file *file, const struct outcome_record *outcome,
                            struct bytes runs) {
    if (outcome->count && runs.size)
        vec_push(&file->witnesses,
                 (struct line_witness){outcome->line, runs, true, outcome->decision, outcome->way});
}

/* A switch whose labels come from macros, so that only its machine branches tell its ways. */
static bool has_hidden_cases(struct node_ref at) {
    const struct outline_node *node = node_of(at);
    if (node->kind != NODE_SWITCH)
        return false;
    for (uint32_t i = 0; node->edge_count > 1 && i < node->edge_count; i++)
        if (!at.source->edges[node->first_edge + i].verdict.unsure)
            return false;
    return evidence_of(at)->ran & SIGN_BRANCH;
}

static void add_lines(struct judged_file *file, struct source_evidence *source) {
    vec_each (line, &source->outline.lines) {
        struct node_ref at = {source, line->node};
        if (!is_listed(at))
            continue;
        struct verdict verdict = verdict_of(at, evidence_of(at)->verdict);
        if (!file->lines.count || vec_last(&file->lines)->line != line->line)
            vec_push(&file->lines, (struct judged_line){line->line, verdict});
        struct judged_line *judged = vec_last(&file->lines);
        judged->verdict = join(judged->verdict, verdict);
        judged->has_macro |= node_of(at)->flags & NODE_HAS_MACRO ||
                             (node_of(at)->kind == NODE_STEP &&
                              has_hidden_cases((struct node_ref){source, at.node + 1}));
        if (verdict.count && source->runs)
            vec_push(&file->witnesses,
                     (struct line_witness){line->line, runs_of_node(source, at.node)});
    }
}

static uint32_t line_after(const struct outline *outline, const struct outline_edge *edge) {
    const struct outline_node *to = &outline->nodes.items[edge->to];
    for (size_t steps = 0;
         to->kind == NODE_JOIN && to->edge_count == 1 && steps < outline->nodes.count; steps++)
        to = &outline->nodes.items[outline->edges.items[to->first_edge].to];
    return to->start.line;
}

static int compare_outcomes(const void *left_item, const void *right_item) {
    const struct outcome_record *left = left_item, *right = right_item;
    return left->line != right->line           ? compare_u64(left->line, right->line)
           : left->decision != right->decision ? compare_u64(left->decision, right->decision)
                                               : compare_u64(left->way, right->way);
}

/* `outcome` has the decision's place. */
static void add_ways(struct judged_file *file, struct node_ref at, struct outcome_record outcome) {
    static const enum outcome_kind kinds[] = {[WAY_TRUE] = OUTCOME_TRUE,
                                              [WAY_FALSE] = OUTCOME_FALSE,
                                              [WAY_CASE] = OUTCOME_CASE,
                                              [WAY_DEFAULT] = OUTCOME_DEFAULT};
    const struct outline_node *node = node_of(at);
    const struct edge_evidence *ways = &at.source->edges[node->first_edge];
    for (uint32_t way = 0; way < node->edge_count; way++) {
        const struct outline_edge *edge = &at.source->outline.edges.items[node->first_edge + way];
        struct verdict verdict = ways[way].verdict;
        if (evidence_of(at)->went_one_way && ways[!way].verdict.count)
            verdict.unsure = SURE;
        vec_push(&file->outcomes,
                 (struct outcome_record){outcome.file, outcome.line, outcome.decision, way,
                                         kinds[edge->way], line_after(&at.source->outline, edge),
                                         verdict.count, verdict.unsure});
        witness_outcome(file, vec_last(&file->outcomes),
                        runs_of_edge(at.source, node->first_edge + way));
    }
}

/* A line whose sure outcomes never happened still went some way, if one of its decisions ran. */
static void add_unknown_ways(struct judged_file *file, struct outcome_slice decisions) {
    enum { HAS_MISS = 1, HAS_HIT = 2 };
    struct table lines = {0};
    vec_each (outcome, &file->outcomes)
        table_at(&lines, outcome->line, 0)->number |= outcome->count    ? HAS_HIT
                                                      : outcome->unsure ? 0
                                                                        : HAS_MISS;
    slice_each (decision, decisions) {
        uint64_t *has = &table_at(&lines, decision->line, 0)->number;
        if (decision->count && *has == HAS_MISS) {
            vec_push(&file->outcomes, *decision);
            *has |= HAS_HIT;
        }
    }
    table_free(&lines);
}

static void add_outcomes(struct judged_file *file, struct source_evidence *source) {
    struct table decisions = {0}; /* how many each line has so far */
    VEC(struct outcome_record) listed = {0};

    for (struct node_ref at = {source}; at.node < source->outline.nodes.count; at.node++) {
        const struct outline_node *node = node_of(at);
        const struct node_evidence *evidence = evidence_of(at);
        bool is_macro = node->kind == NODE_STEP && evidence->went_one_way;
        if (!is_macro &&
            ((node->kind != NODE_TEST && node->kind != NODE_SWITCH) || node->edge_count < 2 ||
             node->flags & NODE_IS_FOLDED || has_hidden_cases(at)))
            continue;
        uint32_t line = is_macro ? node->start.line : node->outcome_line;
        struct outcome_record some_way = {source->path, line,
                                          table_at(&decisions, line, 0)->number++,
                                          .kind = OUTCOME_OTHER, .count = evidence->verdict.count};
        if (!is_listed(at) || verdict_of(at, evidence->verdict).is_not_traced)
            continue;
        const struct edge_evidence *ways = &source->edges[node->first_edge];
        if (is_macro ||
            (evidence->went_one_way && ways[0].verdict.unsure && ways[1].verdict.unsure)) {
            vec_push(&file->outcomes, some_way);
            vec_push(&file->outcomes, (struct outcome_record){source->path, line, some_way.decision,
                                                              1, OUTCOME_OTHER});
        } else {
            add_ways(file, at, some_way);
            some_way.way = node->edge_count;
            vec_push(&listed, some_way);
        }
        witness_outcome(file, &some_way, runs_of_node(source, at.node));
    }
    add_unknown_ways(file, (struct outcome_slice){listed.items, listed.count});
    vec_free(&listed);
    table_free(&decisions);
    vec_sort(&file->outcomes, compare_outcomes);
}

struct judged_file verdicts_of(struct source_evidence *source) {
    struct judged_file file = {source->path, .runs = source->runs};
    const struct outline *outline = &source->outline;
    vec_each (function, &outline->functions) {
        struct node_ref entry = {source, function->first_node};
        uint64_t first = node_of(entry)->start.line,
                 last = node_of(entry)[function->node_count - 1].end.line;
        address_set_add(&file.held, first, last + 1);
        if (is_listed(entry))
            vec_push(&file.functions,
                     (struct judged_function){first, last, function->line, function->name,
                                              verdict_of(entry, evidence_of(entry)->verdict),
                                              runs_of_node(source, entry.node)});
    }
    address_set_join(&file.held);
    vec_sort(&file.functions, compare_leading_u64);
    add_lines(&file, source);
    add_outcomes(&file, source);
    return file;
}
