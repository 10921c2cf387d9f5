#include "stages/aggregate/call_graph/call_tree.h"

/* A function of this event. */
struct tally {
    struct call_function_record record;
    uint64_t open;    /* how often it is on the path at hand */
    uint64_t ordinal; /* by name */
};

struct walk {
    struct call_tree *tree;
    struct table tallies; /* by the function's number */
    VEC(uint32_t) order;  /* the nodes, each before its callees */
};

struct sibling {
    uint64_t key; /* parent, then name */
    uint32_t node;
};

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function) {
    struct table_entry *entry = table_at(&tree->numbers, parent, function);
    if (!entry->number) {
        vec_push(&tree->nodes, (struct tree_node){parent, function});
        entry->number = tree->nodes.count;
    }
    return (uint32_t)entry->number;
}

static struct tree_node *node_at(const struct walk *walk, uint32_t number) {
    return &walk->tree->nodes.items[number - 1];
}

static struct tally *tally_of(const struct walk *walk, uint32_t node) {
    return table_find(&walk->tallies, node_at(walk, node)->function, 0)->pointer;
}

static int compare_names(const void *left, const void *right) {
    return call_names_compare(&(*(struct tally *const *)left)->record,
                              &(*(struct tally *const *)right)->record);
}

static int compare_self(const void *left_item, const void *right_item) {
    const struct tally *left = *(struct tally *const *)left_item,
                       *right = *(struct tally *const *)right_item;
    int order = compare_u64(right->record.self_period, left->record.self_period);
    order = order ? order : compare_u64(right->record.period, left->record.period);
    return order ? order : compare_u64(left->ordinal, right->ordinal);
}

static void sum_callees(const struct walk *walk) {
    for (uint32_t number = (uint32_t)walk->tree->nodes.count; number; number--) {
        struct tree_node *node = node_at(walk, number);
        node->whole.samples += node->self.samples;
        node->whole.period += node->self.period;
        if (node->parent) {
            node_at(walk, node->parent)->whole.samples += node->whole.samples;
            node_at(walk, node->parent)->whole.period += node->whole.period;
        }
    }
}

static void put_in_order(struct walk *walk) {
    VEC(struct sibling) siblings = {0};
    vec_reserve(&siblings, walk->tree->nodes.count);
    for (uint32_t number = 1; number <= walk->tree->nodes.count; number++)
        vec_push(&siblings, (struct sibling){(uint64_t)node_at(walk, number)->parent << 32 |
                                                 tally_of(walk, number)->ordinal,
                                             number});
    vec_sort(&siblings, compare_leading_u64);
    VEC(uint32_t) waiting = {0};
    for (uint32_t parent = 0;;) {
        for (size_t i = vec_rank(&siblings, key, (uint64_t)parent << 32 | UINT32_MAX);
             i-- > 0 && siblings.items[i].key >> 32 == parent;)
            vec_push(&waiting, siblings.items[i].node);
        if (!waiting.count)
            break;
        parent = waiting.items[--waiting.count];
        vec_push(&walk->order, parent);
    }
    vec_free(&waiting);
    vec_free(&siblings);
}

static void add_self(struct call_function_record *function, const struct tree_node *node) {
    function->self_samples += node->self.samples;
    function->self_period += node->self.period;
}

static void tally_functions(const struct walk *walk) {
    VEC(uint32_t) path = {0};
    vec_each (number, &walk->order) {
        const struct tree_node *node = node_at(walk, *number);
        for (; path.count && *vec_last(&path) != node->parent; path.count--)
            tally_of(walk, *vec_last(&path))->open--;
        vec_push(&path, *number);
        struct tally *tally = tally_of(walk, *number);
        struct call_function_record *function = &tally->record;
        if (!tally->open++) {
            function->samples += node->whole.samples;
            function->period += node->whole.period;
        }
        function->deepest = max_u64(function->deepest, tally->open);
        function->calls += node->self.calls;
        add_self(function, node);
        size_t host = path.count - 1;
        while (host && tally_of(walk, path.items[host])->record.kind == FRAME_INLINED)
            host--;
        if (host < path.count - 1)
            add_self(&tally_of(walk, path.items[host])->record, node);
    }
    vec_free(&path);
}

static void add_nodes(const struct walk *walk, const char *event, struct profile *out) {
    VEC(uint32_t) path = {0};
    uint64_t index = 0;
    vec_each (number, &walk->order) {
        const struct tree_node *node = node_at(walk, *number);
        const struct call_function_record *function = &tally_of(walk, *number)->record;
        while (path.count && *vec_last(&path) != node->parent)
            path.count--;
        profile_add(out, call_node, event, index++, path.count, function->index, function->kind,
                    function->name, node->self.samples, node->self.period, node->whole.samples,
                    node->whole.period, node->self.calls);
        vec_push(&path, *number);
    }
    vec_free(&path);
}

void call_tree_finish(struct call_tree *tree, const struct call_names *names, const char *event,
                      struct profile *out) {
    struct walk walk = {tree};
    VEC(struct tally *) tallies = {0};
    vec_each (node, &tree->nodes) {
        struct table_entry *entry = table_at(&walk.tallies, node->function, 0);
        if (!entry->pointer) {
            entry->pointer = memory_copy(&(struct tally){names->functions.items[node->function]},
                                         sizeof(struct tally));
            vec_push(&tallies, entry->pointer);
        }
    }
    memory_sort(tallies.items, tallies.count, sizeof(struct tally *), compare_names);
    for (size_t i = 0; i < tallies.count; i++)
        tallies.items[i]->ordinal = i;
    sum_callees(&walk);
    put_in_order(&walk);
    tally_functions(&walk);
    memory_sort(tallies.items, tallies.count, sizeof(struct tally *), compare_self);
    for (size_t i = 0; i < tallies.count; i++) {
        tallies.items[i]->record.event = event;
        tallies.items[i]->record.index = i;
        profile_put(out, RECORD_CALL_FUNCTION, &tallies.items[i]->record);
    }
    add_nodes(&walk, event, out);
    vec_free(&tallies);
    vec_free(&walk.order);
    table_free_pointers(&walk.tallies);
    vec_free(&tree->nodes);
    table_free(&tree->numbers);
}
