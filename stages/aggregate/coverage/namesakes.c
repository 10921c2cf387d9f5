#include "stages/aggregate/coverage/namesakes.h"

#include "pipeline/base/memory.h"

static void add(struct table *places, const char *file, uint64_t line, struct namesake namesake) {
    if (!*file || !line || !*namesake.origin)
        return;
    struct table_entry *entry = table_at(places, table_key(file), line);
    if (!entry->pointer)
        entry->pointer = memory_copy(&namesake, sizeof namesake);
}

const struct namesake *namesakes_find(struct namesakes *namesakes, const char *file,
                                      uint64_t line) {
    struct table *places = &namesakes->places;
    if (!namesakes->is_filled) {
        profile_each (copy, namesakes->profile, function)
            add(places, copy->file, copy->line, (struct namesake){copy->origin, copy->name});
        profile_each (copy, namesakes->profile, inlined)
            add(places, copy->file, copy->line, (struct namesake){copy->origin, copy->name});
        namesakes->is_filled = true;
    }
    const struct table_entry *entry = table_find(places, table_key(file), line);
    return entry ? entry->pointer : NULL;
}

void namesakes_free(struct namesakes *namesakes) {
    table_free_pointers(&namesakes->places);
}
