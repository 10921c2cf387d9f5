#include "pipeline/base/table.h"

#include "pipeline/base/memory.h"

static struct table_entry *free_slot(const struct table *table, uint64_t first, uint64_t second) {
    size_t at = table_hash(first, second);
    while (table->entries[at & (table->capacity - 1)].used)
        at++;
    return &table->entries[at & (table->capacity - 1)];
}

static void grow(struct table *table) {
    struct table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 16;
    table->entries = memory_zeroed(table->capacity, sizeof *table->entries);
    for (struct table_entry *entry = NULL; (entry = table_next(&old, entry));)
        *free_slot(table, entry->first, entry->second) = *entry;
    free(old.entries);
}

struct table_entry *table_at(struct table *table, uint64_t first, uint64_t second) {
    struct table_entry *entry = table_find(table, first, second);
    if (entry)
        return entry;
    if (table->count * 2 >= table->capacity)
        grow(table);
    entry = free_slot(table, first, second);
    *entry = (struct table_entry){.first = first, .second = second, .used = true};
    table->count++;
    return entry;
}

struct table_entry *table_next(const struct table *table, const struct table_entry *previous) {
    for (size_t at = previous ? (size_t)(previous - table->entries) + 1 : 0; at < table->capacity;
         at++)
        if (table->entries[at].used)
            return &table->entries[at];
    return NULL;
}

void table_free(struct table *table) {
    free(table->entries);
    *table = (struct table){0};
}

void table_free_pointers(struct table *table) {
    for (struct table_entry *entry = NULL; (entry = table_next(table, entry));)
        free(entry->pointer);
    table_free(table);
}
