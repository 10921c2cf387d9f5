#include "stages/aggregate/statements/constants.h"

static bool leads_to_select(struct node_ref at) {
    const struct outline_edge *ways = &at.source->outline.edges.items[node_of(at)->first_edge];
    for (uint32_t i = 0; i < node_of(at)->edge_count; i++)
        if (at.source->nodes[ways[i].to].has_select)
            return true;
    return false;
}

/* Any instruction of a condition may be arithmetic that stands in for its branch. */
static bool can_choose(struct node_ref at) {
    const struct node_evidence *evidence = evidence_of(at);
    return evidence->ran & SIGN_BRANCH || evidence->has_select || evidence->precedes_select ||
           (node_of(at)->kind == NODE_TEST &&
            (evidence->ran_itself & SIGN_PURE || leads_to_select(at)));
}

static void find_constant_tests(struct source_evidence *source) {
    const struct outline_node *nodes = source->outline.nodes.items;
    for (uint32_t first = 0, end; first < source->outline.nodes.count; first = end) {
        bool chooses = false;
        for (end = first; end < source->outline.nodes.count &&
                          (end == first || nodes[end].statement == nodes[first].statement ||
                           nodes[end].kind == NODE_JOIN);
             end++)
            chooses |= can_choose((struct node_ref){source, end});
        for (uint32_t i = first; i < end && !chooses; i++)
            source->nodes[i].went_one_way |= nodes[i].kind == NODE_TEST &&
                                             !(nodes[i].flags & NODE_IS_LOOP) &&
                                             source->nodes[i].verdict.count;
    }
}

/* The statement that is one use of a macro, such as assert; or none. */
static struct node_ref macro_statement(struct source_evidence *source,
                                       const struct outline_use *use) {
    const struct outline_node *node = &source->outline.nodes.items[use->node];
    bool is_first = use == source->outline.uses.items || use[-1].node != use->node;
    return is_first && use->is_macro && use->is_call && node->kind == NODE_STEP &&
                   node->edge_count == 1 && source->nodes[use->node].verdict.count
               ? (struct node_ref){source, use->node}
               : (struct node_ref){0};
}

/* Its text may not be at hand, and flags may empty it. So a macro is taken to hold a decision if
 * enough of its uses that ran have a branch. */
static void find_constant_macros(const struct outlined_sources *sources) {
    enum { FEWEST_BRANCHING = 3 }; /* one for this many others */
    struct table uses = {0};       /* by name, and by whether they have a branch */
    vec_each (source, sources)
        vec_each (use, &(*source)->outline.uses) {
            struct node_ref at = macro_statement(*source, use);
            if (at.source)
                table_at(&uses, table_key(use->name), !!(evidence_of(at)->ran_itself & SIGN_BRANCH))
                    ->number++;
        }
    vec_each (source, sources)
        vec_each (use, &(*source)->outline.uses) {
            struct node_ref at = macro_statement(*source, use);
            if (at.source && !can_choose(at)) {
                uint64_t branching = table_at(&uses, table_key(use->name), true)->number;
                evidence_of(at)->went_one_way =
                    branching * FEWEST_BRANCHING >=
                    table_at(&uses, table_key(use->name), false)->number;
            }
        }
    table_free(&uses);
}

void constants_find(const struct outlined_sources *sources) {
    vec_each (source, sources)
        find_constant_tests(*source);
    find_constant_macros(sources);
}
