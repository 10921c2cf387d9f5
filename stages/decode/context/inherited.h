/* What a process far down a chain of forks was given by all before it: a binary trie of addresses.
 * Adding a mapping makes a new trie that shares the rest, so a fork costs nothing. */
#ifndef TRACEMILL_DECODE_CONTEXT_INHERITED_H
#define TRACEMILL_DECODE_CONTEXT_INHERITED_H

#include "stages/decode/context/modules.h"

/* NULL is an empty one. */
struct inherited {
    const struct inherited *halves[2];
    const struct mapping *mapping; /* of all its addresses for which the halves have none */
};

/* Owns the nodes. A zeroed one is empty. */
struct inherited_store {
    VEC(struct inherited *) chunks;
    size_t count;
};

const struct inherited *inherited_with(struct inherited_store *store, const struct inherited *trie,
                                       const struct mapping *mapping);
const struct mapping *inherited_at(const struct inherited *trie, uint64_t address);
void inherited_store_free(struct inherited_store *store);

#endif
