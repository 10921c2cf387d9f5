/* A hash table from a pair of words to a word or a pointer. A zeroed table is empty. */
#ifndef TRACEMILL_BASE_TABLE_H
#define TRACEMILL_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_entry {
    uint64_t first, second;
    union {
        uint64_t number;
        void *pointer;
    };
    bool used;
};

struct table {
    struct table_entry *entries;
    size_t count, capacity;
};

static inline size_t table_hash(uint64_t first, uint64_t second) {
    uint64_t mixed = (first ^ (second * 0xff51afd7ed558ccdULL)) * 0x9e3779b97f4a7c15ULL;
    return (size_t)(mixed ^ mixed >> 32);
}

/* NULL if the key is absent. */
static inline struct table_entry *table_find(const struct table *table, uint64_t first,
                                             uint64_t second) {
    if (!table->capacity)
        return NULL;
    for (size_t at = table_hash(first, second);; at++) {
        struct table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->used)
            return NULL;
        if (entry->first == first && entry->second == second)
            return entry;
    }
}

/* Finds the key, or adds it with a zero value. The entry moves at the next addition. */
struct table_entry *table_at(struct table *table, uint64_t first, uint64_t second);
/* The entry after `previous` (NULL: the first), in no set order. NULL at the end. */
struct table_entry *table_next(const struct table *table, const struct table_entry *previous);
void table_free(struct table *table);
/* Also frees each entry's pointer. */
void table_free_pointers(struct table *table);

/* Interned strings and other long-lived objects are keyed by address. */
static inline uint64_t table_key(const void *pointer) {
    return (uintptr_t)pointer;
}

static inline void *table_pointer(uint64_t key) {
    return (void *)(uintptr_t)key; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
