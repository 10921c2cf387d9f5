/* The iterative method of Cooper, Harvey and Kennedy. */
#include "stages/aggregate/statements/dominators.h"

#include <string.h>

struct vertex {
    uint32_t next_out, first_in; /* arcs, from 1 */
    uint32_t finish;             /* its place in postorder */
    bool is_seen;
};

struct links {
    uint32_t next_out, next_in;
};

/* Returns how many nodes the root reaches. */
static uint32_t list_in_postorder(const struct arcs *arcs, struct vertex *vertices,
                                  const struct links *links, uint32_t root, uint32_t *order) {
    VEC(uint32_t) path = {0};
    uint32_t count = 0;
    vec_push(&path, root);
    while (path.count) {
        struct vertex *vertex = &vertices[*vec_last(&path)];
        vertex->is_seen = true;
        if (!vertex->next_out) {
            vertex->finish = count;
            order[count++] = path.items[--path.count];
            continue;
        }
        uint32_t to = arcs->items[vertex->next_out - 1].to;
        vertex->next_out = links[vertex->next_out - 1].next_out;
        if (!vertices[to].is_seen)
            vec_push(&path, to);
    }
    vec_free(&path);
    return count;
}

static uint32_t meet(const struct vertex *vertices, const uint32_t *dominators, uint32_t left,
                     uint32_t right) {
    while (left != right)
        if (vertices[left].finish < vertices[right].finish)
            left = dominators[left];
        else
            right = dominators[right];
    return left;
}

uint32_t *dominators_find(const struct arcs *arcs, uint32_t root) {
    size_t size = (size_t)root + 1;
    struct vertex *vertices = memory_zeroed(size, sizeof *vertices);
    struct links *links = memory_zeroed(arcs->count + 1, sizeof *links);
    for (uint32_t i = 0; i < arcs->count; i++) {
        struct vertex *from = &vertices[arcs->items[i].from], *to = &vertices[arcs->items[i].to];
        links[i] = (struct links){from->next_out, to->first_in};
        from->next_out = to->first_in = i + 1;
    }
    uint32_t *order = memory_zeroed(size, sizeof *order),
             *dominators = memory_zeroed(size, sizeof *dominators);
    uint32_t count = list_in_postorder(arcs, vertices, links, root, order);
    memset(dominators, 0xff, size * sizeof *dominators);
    dominators[root] = root;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = count - 1; i--;) {
            uint32_t node = order[i], nearest = NOT_REACHED;
            for (uint32_t arc = vertices[node].first_in; arc; arc = links[arc - 1].next_in) {
                uint32_t from = arcs->items[arc - 1].from;
                if (dominators[from] != NOT_REACHED)
                    nearest =
                        nearest == NOT_REACHED ? from : meet(vertices, dominators, from, nearest);
            }
            has_changed |= dominators[node] != nearest;
            dominators[node] = nearest;
        }
    }
    free(vertices);
    free(links);
    free(order);
    return dominators;
}
