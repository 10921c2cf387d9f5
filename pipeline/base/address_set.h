/* Sets of addresses. Add in any order, then join before asking. A zeroed set is empty. */
#ifndef TRACEMILL_BASE_ADDRESS_SET_H
#define TRACEMILL_BASE_ADDRESS_SET_H

#include "pipeline/base/memory.h"

struct address_span {
    uint64_t start, end;
};

struct address_set {
    struct address_span *items;
    size_t count, capacity;
};

void address_set_add(struct address_set *set, uint64_t start, uint64_t end);
/* Sorts the spans, and makes one of those that touch. */
void address_set_join(struct address_set *set);
bool address_set_meets(const struct address_set *set, uint64_t start, uint64_t end);
bool address_set_covers(const struct address_set *set, uint64_t start, uint64_t end);

static inline bool address_set_has(const struct address_set *set, uint64_t address) {
    return address_set_meets(set, address, address + 1);
}

#endif
