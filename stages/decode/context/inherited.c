#include "stages/decode/context/inherited.h"

enum { CHUNK_NODES = 4096 };

/* `node` stands for the addresses from `first` to `last`. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each bit of an address */
static const struct inherited *cover(struct inherited_store *store, const struct inherited *node,
                                     uint64_t first, uint64_t last, const struct mapping *mapping) {
    if (mapping->start > last || mapping->end <= first)
        return node;
    struct inherited copy = {.mapping = mapping};
    if (mapping->start > first || mapping->end <= last) {
        uint64_t middle = first + (last - first) / 2;
        copy = node ? *node : (struct inherited){0};
        copy.halves[0] = cover(store, copy.halves[0], first, middle, mapping);
        copy.halves[1] = cover(store, copy.halves[1], middle + 1, last, mapping);
    }
    if (store->count % CHUNK_NODES == 0)
        vec_push(&store->chunks, memory_resize(NULL, CHUNK_NODES, sizeof copy));
    struct inherited *made = *vec_last(&store->chunks) + store->count++ % CHUNK_NODES;
    *made = copy;
    return made;
}

const struct inherited *inherited_with(struct inherited_store *store, const struct inherited *trie,
                                       const struct mapping *mapping) {
    return mapping->start < mapping->end ? cover(store, trie, 0, UINT64_MAX, mapping) : trie;
}

const struct mapping *inherited_at(const struct inherited *trie, uint64_t address) {
    const struct mapping *newest = NULL;
    for (; trie; trie = trie->halves[address >> 63], address <<= 1)
        newest = trie->mapping ? trie->mapping : newest;
    return newest;
}

void inherited_store_free(struct inherited_store *store) {
    vec_each (chunk, &store->chunks)
        free(*chunk);
    vec_free(&store->chunks);
}
