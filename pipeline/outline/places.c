#include "pipeline/outline/places.h"

struct extent {
    uint64_t start, end;
    uint32_t node;
};

static uint64_t key_of(struct position position) {
    return (uint64_t)position.line << 32 | position.column;
}

/* The outer before the inner. */
static int compare_extents(const void *left_item, const void *right_item) {
    const struct extent *left = left_item, *right = right_item;
    if (left->start != right->start)
        return compare_u64(left->start, right->start);
    return left->end != right->end ? compare_u64(right->end, left->end)
                                   : compare_u64(left->node, right->node);
}

static int compare_lines(const void *left_item, const void *right_item) {
    const struct outline_line *left = left_item, *right = right_item;
    return left->line != right->line ? compare_u64(left->line, right->line)
                                     : compare_u64(left->node, right->node);
}

static void order_lines(struct outline *outline) {
    vec_sort(&outline->lines, compare_lines);
    size_t kept = 0;
    vec_each (line, &outline->lines)
        if (!kept || compare_lines(line, &outline->lines.items[kept - 1]))
            outline->lines.items[kept++] = *line;
    outline->lines.count = kept;
}

/* Few are out of order: those that follow a ?: in their statement. */
static void order_uses(struct outline *outline) {
    uint32_t *next = memory_zeroed(outline->nodes.count + 1, sizeof *next);
    struct outline_use *ordered = memory_resize(NULL, outline->uses.count + 1, sizeof *ordered);
    vec_each (use, &outline->uses)
        next[use->node + 1]++;
    for (size_t i = 1; i < outline->nodes.count; i++)
        next[i] += next[i - 1];
    vec_each (use, &outline->uses)
        ordered[next[use->node]++] = *use;
    free(next);
    free(outline->uses.items);
    outline->uses.items = ordered;
    outline->uses.capacity = outline->uses.count + 1;
}

static void start_stretch(struct outline *outline, uint64_t start, uint32_t node) {
    if (outline->stretches.count && vec_last(&outline->stretches)->start >= start)
        vec_last(&outline->stretches)->node = node;
    else
        vec_push(&outline->stretches, (struct outline_stretch){start, node});
}

static void make_stretches(struct outline *outline) {
    VEC(struct extent) extents = {0}, open = {0};
    vec_each (node, &outline->nodes) {
        /* What lies between a lambda's nodes is not the statement's around it. */
        if (node->kind == NODE_ENTRY) {
            const struct outline_node *last =
                node + outline->functions.items[node->function].node_count - 1;
            vec_push(&extents, (struct extent){key_of(node->start), key_of(last->end), NO_NODE});
        }
        if (node->kind != NODE_JOIN && key_of(node->start) < key_of(node->end))
            vec_push(&extents, (struct extent){key_of(node->start), key_of(node->end),
                                               (uint32_t)(node - outline->nodes.items)});
    }
    vec_sort(&extents, compare_extents);
    vec_push(&extents, (struct extent){UINT64_MAX, UINT64_MAX, NO_NODE});
    vec_each (extent, &extents) {
        while (open.count && vec_last(&open)->end <= extent->start) {
            uint64_t end = open.items[--open.count].end;
            start_stretch(outline, end, open.count ? vec_last(&open)->node : NO_NODE);
        }
        start_stretch(outline, extent->start, extent->node);
        vec_push(&open, *extent);
    }
    vec_free(&extents);
    vec_free(&open);
}

void places_index(struct outline *outline) {
    order_lines(outline);
    order_uses(outline);
    make_stretches(outline);
}

uint32_t outline_node_at(const struct outline *outline, struct position position) {
    const struct outline_stretch *stretches = outline->stretches.items;
    size_t rank = vec_rank(&outline->stretches, start, key_of(position));
    uint32_t around = rank ? stretches[rank - 1].node : NO_NODE;
    for (; !position.column && rank < outline->stretches.count &&
           stretches[rank].start >> 32 == position.line;
         rank++) {
        uint32_t node = stretches[rank].node;
        if (node != NO_NODE && outline->nodes.items[node].start.line == position.line)
            return node;
    }
    return around;
}
