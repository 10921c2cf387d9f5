/* The nearest node that lies on every way from a graph's root to each other node. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_DOMINATORS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_DOMINATORS_H

#include "pipeline/base/memory.h"

#define NOT_REACHED UINT32_MAX

struct arc {
    uint32_t from, to;
};

struct arcs {
    struct arc *items;
    size_t count, capacity;
};

/* The root has the highest number. The caller frees the result, which has an item for each node. */
uint32_t *dominators_find(const struct arcs *arcs, uint32_t root);

#endif
