/* A hash table of structs whose leading words are their key. A zeroed one is empty. Items stay in
 * the order in which they were added, but their memory may move. */
#ifndef TRACEMILL_DECODE_SPE_SUMS_H
#define TRACEMILL_DECODE_SPE_SUMS_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"

struct sums_index {
    uint32_t *slots; /* an item's number, from 1 */
    size_t size;
};

struct sums_shape {
    size_t key_size, size;
};

/* The first three members are those of a VEC. */
#define SUMS(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
        struct sums_index index;                                                                   \
    } /* NOLINT(bugprone-macro-parentheses) */

struct __attribute__((may_alias)) sums {
    char *items;
    size_t count, capacity;
    struct sums_index index;
};

static inline size_t sums_hash(const void *key, size_t key_size) {
    uint64_t hash = 0;
#pragma GCC unroll 16
    for (size_t at = 0; at < key_size; at += 8)
        hash =
            (hash << 23 | hash >> 41) + load_u64((const uint8_t *)key + at) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 32) * 0xff51afd7ed558ccdULL;
    return (size_t)(hash >> 32);
}

void *sums_add(struct sums *sums, struct sums_shape shape, const void *key);
/* Keeps the memory, unless most of it was idle. */
void sums_empty(struct sums *sums);

static inline __attribute__((always_inline)) void *
sums_lookup(struct sums *sums, struct sums_shape shape, const void *key) {
    if (!sums->count)
        return sums_add(sums, shape, key);
    for (size_t at = sums_hash(key, shape.key_size);; at++) {
        uint32_t number = sums->index.slots[at & (sums->index.size - 1)];
        if (!number)
            return sums_add(sums, shape, key);
        char *item = sums->items + (number - 1) * shape.size;
        uint64_t difference = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < shape.key_size; i += 8)
            difference |= load_u64((uint8_t *)item + i) ^ load_u64((const uint8_t *)key + i);
        if (!difference)
            return item;
    }
}

/* The item whose members before `first_value` are the words at `key`. A new one has zeros after
 * them. */
#define sums_find(table, first_value, key)                                                         \
    ((__typeof__((table)->items))sums_lookup(                                                      \
        (struct sums *)(table),                                                                    \
        (struct sums_shape){offsetof(__typeof__(*(table)->items), first_value),                    \
                            sizeof *(table)->items},                                               \
        key))
/* The same, for a key that is given word by word. Pass a pointer through table_key(). */
#define sums_at(table, first_value, ...) sums_find(table, first_value, ((uint64_t[]){__VA_ARGS__}))
#define sums_clear(table) sums_empty((struct sums *)(table))
#define sums_free(table)                                                                           \
    (free((table)->index.slots), (table)->index = (struct sums_index){0}, vec_free(table))

#endif
