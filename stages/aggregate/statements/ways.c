#include "stages/aggregate/statements/ways.h"

#include "pipeline/image/a64.h"

#define NO_EDGE UINT32_MAX

enum { LONGEST_WALK = 200, WIDEST_SEARCH = 64, FAR = 1000 };

/* A machine branch, and the test or switch that it belongs to. */
struct decider {
    const struct placement *placement;
    struct node_ref test;
    uint32_t copy;
};

static bool decides(const struct outline_node *node) {
    return node->kind == NODE_TEST || node->kind == NODE_SWITCH;
}

/* gcc puts a term's branch at the operator before it, and the first one's near the start of the
 * condition. LLVM puts it at the operator after it, and the last one's at the start. */
static uint32_t find_test(struct node_ref at, struct position position, bool is_from_llvm) {
    const struct outline_node *nodes = at.source->outline.nodes.items, *own = node_of(at);
    uint32_t statement = own->statement, nearest = NO_NODE;
    for (uint32_t i = statement;
         nodes[i].kind != NODE_EXIT &&
         (i <= at.node || nodes[i].statement == statement || nodes[i].kind == NODE_JOIN);
         i++) {
        if (!decides(&nodes[i]) || nodes[i].statement != statement)
            continue;
        if (!position_compare(position,
                              is_from_llvm ? nodes[i].operator_after : nodes[i].operator_before))
            return i;
        if (nearest == NO_NODE || position_compare(nodes[i].start, position) <= 0)
            nearest = i;
    }
    if (nearest == NO_NODE || nodes[nearest].kind == NODE_SWITCH)
        return nearest;
    uint32_t first = nodes[nearest].decision, last = first;
    if (decides(own) &&
        (!is_from_llvm || at.node != first || position_compare(position, own->start) > 0))
        return at.node;
    for (uint32_t i = first; is_from_llvm && nodes[i].kind != NODE_EXIT &&
                             (nodes[i].statement == statement || nodes[i].kind == NODE_JOIN);
         i++)
        last = nodes[i].kind == NODE_TEST && nodes[i].decision == first ? i : last;
    return last;
}

/* The node of the test's own copy that holds the word; none if the word lies outside that copy. */
static struct node_ref node_in_copy(const struct decider *decider, const struct placed_word *word,
                                    bool *is_inside) {
    struct node_ref at = word->at;
    uint32_t copy = word->copy;
    for (; copy && copy != decider->copy; copy = decider->placement->copies.items[copy].outer)
        at = decider->placement->copies.items[copy].call;
    *is_inside = copy == decider->copy;
    return *is_inside && nodes_share_function(at, decider->test) ? at : (struct node_ref){0};
}

static bool is_elsewhere(const struct decider *decider, struct node_ref at) {
    return nodes_share_function(at, decider->test) && at.node != decider->test.node &&
           node_of(at)->kind != NODE_ENTRY && node_of(at)->kind != NODE_EXIT;
}

static uint32_t exit_of(struct node_ref at) {
    const struct outline_function *function =
        &at.source->outline.functions.items[node_of(at)->function];
    return function->first_node + function->node_count - 1;
}

/* The first node that the code from `address` on shows to run, by a sign of `least` or more. */
static uint32_t find_destination(const struct decider *decider, uint64_t address, enum sign least) {
    const struct placement *placement = decider->placement;
    for (size_t steps = 0; steps < LONGEST_WALK; steps++) {
        const struct placed_word *word = placement_word_at(placement, address);
        if (!word)
            break;
        /* Of markers at a label, those of the way that falls in come first. */
        for (uint32_t i = word->marker_count; i--;) {
            struct node_ref at = placement->markers.items[word->first_marker + i].at;
            if (is_elsewhere(decider, at))
                return at.node;
        }
        bool is_inside;
        struct node_ref at = node_in_copy(decider, word, &is_inside);
        if (word->sign == SIGN_BRANCH && at.source) {
            uint32_t test = word->copy == decider->copy
                                ? find_test(at, word->position, placement->is_from_llvm)
                                : NO_NODE;
            return test == NO_NODE ? at.node : test;
        }
        if (word->sign >= least && at.source && is_elsewhere(decider, at))
            return at.node;
        if (word->sign > SIGN_PURE && !is_inside && word->position.line)
            return exit_of(decider->test);
        struct a64_instruction branch =
            a64_may_branch(word->word) ? a64_classify(word->word) : (struct a64_instruction){0};
        if (branch.is_return)
            return exit_of(decider->test);
        if (word->sign == SIGN_BRANCH)
            break;
        address += branch.flow == A64_DIRECT && !branch.is_call ? (uint64_t)branch.displacement
                                                                : A64_WIDTH;
    }
    return NO_NODE;
}

struct visit {
    uint32_t node, distance;
};

/* The fewest nodes with signs of their own between an edge and `goal`; FAR if it is not near. */
static uint32_t distance_to(struct node_ref test, uint32_t edge, uint32_t goal) {
    const struct outline *outline = &test.source->outline;
    struct visit visits[WIDEST_SEARCH] = {{outline->edges.items[edge].to}};
    for (size_t done = 0, count = 1; done < count; done++) {
        for (size_t i = done + 1; i < count; i++)
            if (visits[i].distance < visits[done].distance) {
                struct visit nearer = visits[i];
                visits[i] = visits[done];
                visits[done] = nearer;
            }
        struct visit visit = visits[done];
        if (visit.node == goal)
            return visit.distance;
        const struct outline_node *node = &outline->nodes.items[visit.node];
        visit.distance += test.source->nodes[visit.node].anywhere > SIGN_PURE;
        for (uint32_t i = 0;
             visit.node != test.node && i < node->edge_count && count < WIDEST_SEARCH; i++) {
            uint32_t to = outline->edges.items[node->first_edge + i].to;
            size_t known = 0;
            while (known < count && visits[known].node != to)
                known++;
            if (known == count)
                visits[count++] = (struct visit){to, visit.distance};
            else if (known > done && visit.distance < visits[known].distance)
                visits[known].distance = visit.distance;
        }
    }
    return FAR;
}

static uint32_t find_edge(const struct decider *decider, uint64_t address, enum sign weakest) {
    const struct outline_node *test = node_of(decider->test);
    uint32_t goal = find_destination(decider, address, weakest), best = NO_EDGE, least = FAR;
    for (uint32_t edge = test->first_edge;
         goal != NO_NODE && edge < test->first_edge + test->edge_count; edge++) {
        uint32_t distance = distance_to(decider->test, edge, goal);
        best = distance < least ? edge : distance == least ? NO_EDGE : best;
        least = distance < least ? distance : least;
    }
    return best;
}

static void note_ran(struct node_ref test, uint32_t edge, uint64_t witness, bool needs_both_ways) {
    test.source->edges[edge].ran = true;
    vec_push(&test.source->witnesses,
             (struct node_witness){CAUSE_IS_EDGE | edge, witness, needs_both_ways});
}

static void add(struct node_ref test, uint32_t edge, uint64_t count, uint64_t witness) {
    test.source->edges[edge].count += count;
    if (count)
        note_ran(test, edge, witness, false);
}

static void note_test(const struct decider *decider, const struct branch_record *branch,
                      uint64_t target) {
    struct node_ref test = decider->test;
    uint32_t first = node_of(test)->first_edge, both = 2 * first + 1;
    uint32_t taken = find_edge(decider, target, SIGN_BRANCH),
             passed = find_edge(decider, branch->address + A64_WIDTH, SIGN_BRANCH);
    evidence_of(test)->has_branch = true;
    if (taken != passed) {
        add(test, taken != NO_EDGE ? taken : both - passed, branch->taken,
            branch->address + WAY_BYTE_TAKEN);
        add(test, passed != NO_EDGE ? passed : both - taken, branch->not_taken,
            branch->address + WAY_BYTE_NOT_TAKEN);
    } else if (branch->taken && branch->not_taken) {
        note_ran(test, first, branch->address, true);
        note_ran(test, first + 1, branch->address, true);
    } else {
        evidence_of(test)->unplaced_branches++;
    }
}

static void note_case(const struct decider *decider, uint64_t target, uint64_t count,
                      uint64_t witness) {
    if (!count || find_destination(decider, target, SIGN_BRANCH) == decider->test.node)
        return;
    uint32_t edge = find_edge(decider, target, SIGN_BRANCH);
    if (edge == NO_EDGE && node_of(decider->test)->kind == NODE_SWITCH &&
        !decider->placement->has_markers)
        edge = find_edge(decider, target, SIGN_PURE);

    evidence_of(decider->test)->has_branch = true;
    if (edge == NO_EDGE)
        evidence_of(decider->test)->unplaced_branches++;
    else
        add(decider->test, edge, count, witness);
}

/* For a branch that is one of several on the way from the node to its successors. */
static void note_cases(const struct decider *decider, uint64_t address,
                       const struct branch_record *branch) {
    const struct statement_request *request = decider->placement->request;
    struct edge_slice jumps = profile_match(request->profile, edge, 2, request->image, address);
    slice_each (jump, jumps)
        note_case(decider, jump->target, jump->count,
                  branch ? address + WAY_BYTE_TAKEN : jump->target);
    if (branch)
        note_case(decider, address + A64_WIDTH, branch->not_taken, address + WAY_BYTE_NOT_TAKEN);
}

static void note_branch(const struct placement *placement, const struct placed_word *word) {
    uint64_t address = placement_address(placement, word);
    const struct branch_record *branch =
        profile_find(placement->request->profile, branch, 2, placement->request->image, address);
    uint32_t test =
        word->at.source ? find_test(word->at, word->position, placement->is_from_llvm) : NO_NODE;
    struct decider decider = {placement, {word->at.source, test}, word->copy};
    if (test != NO_NODE && node_of(decider.test)->kind == NODE_SWITCH)
        note_cases(&decider, address, branch);
    else if (test != NO_NODE && branch)
        note_test(&decider, branch, address + (uint64_t)a64_classify(word->word).displacement);
    /* An inlined function's own branches may lead straight to where its result would. */
    for (const struct placed_copy *copy = &placement->copies.items[word->copy];
         copy != placement->copies.items; copy = &placement->copies.items[copy->outer])
        if (copy->call.source && decides(node_of(copy->call)))
            note_cases(&(struct decider){placement, copy->call, copy->outer}, address, branch);
}

void ways_note(const struct placement *placement) {
    vec_each (word, &placement->words)
        if (word->sign == SIGN_BRANCH && word->count && !placement->function->is_folded)
            note_branch(placement, word);
}
