#include "stages/extract/simpleperf/simpleperf.h"

#include "pipeline/base/intern.h"
#include "stages/extract/format/format.h"

#define UPPER_HALF (1ULL << 63)
#define LOWEST_32_BIT_KERNEL (1ULL << 30)

/* One line for each event: its name, type and config, with commas between. */
static void read_event_names(struct perf_events *events, const char *lines) {
    vec_each (event, &events->all) {
        if (*lines)
            event->name =
                intern_bytes((struct bytes){(const uint8_t *)lines, strcspn(lines, ",\n")});
        lines += strcspn(lines, "\n");
        lines += *lines != 0;
    }
}

static void read_metadata(struct recording_record *recording, struct perf_events *events,
                          struct cursor pairs) {
    recording->recorder = "simpleperf";
    while (pairs.left) {
        const char *key = intern_bytes(cursor_string(&pairs)),
                   *value = intern_bytes(cursor_string(&pairs));
        if (string_equals(key, "simpleperf_version"))
            recording->recorder = intern_format("simpleperf %s", value);
        else if (string_equals(key, "product_props"))
            recording->host = value;
        else if (string_equals(key, "event_type_info"))
            read_event_names(events, value);
    }
}

void simpleperf_read_feature(struct simpleperf *simpleperf, struct recording_record *recording,
                             struct perf_events *events, uint64_t feature, struct bytes body) {
    simpleperf->is_present |= feature >= SIMPLEPERF_OLD_SYMBOLS && feature <= SIMPLEPERF_FIRST_MAPS;
    simpleperf->has_branch_lists |= feature == SIMPLEPERF_BRANCH_LISTS;
    if (feature == SIMPLEPERF_METADATA)
        read_metadata(recording, events, cursor_over(body));
    else if (feature == SIMPLEPERF_SYMBOLS)
        simpleperf->symbols = body;
    else if (feature == SIMPLEPERF_OLD_SYMBOLS)
        simpleperf->old_symbols = body;
    else if (feature == SIMPLEPERF_FIRST_MAPS)
        simpleperf->first_maps = body;
}

void simpleperf_take_record(struct simpleperf *simpleperf, struct perf_events *events,
                            const struct perf_record *record) {
    struct cursor body = cursor_over(record->body);
    if (record->type == SIMPLEPERF_KALLSYMS || record->type == SIMPLEPERF_TRACING_DATA) {
        struct text *kept =
            record->type == SIMPLEPERF_KALLSYMS ? &simpleperf->kallsyms : &simpleperf->tracing_data;
        struct bytes content = cursor_take(&body, cursor_u32(&body));
        kept->size = 0;
        text_add_bytes(kept, content.data, content.size);
    } else if (record->type == SIMPLEPERF_EVENT_IDS) {
        for (uint64_t count = cursor_u64(&body); count && body.left; count--) {
            uint64_t index = cursor_u64(&body), id = cursor_u64(&body);
            if (index < events->all.count)
                table_at(&events->index_by_id, id, 0)->number = index;
        }
    }
}

bool simpleperf_take_map(struct simpleperf *simpleperf, struct map_record *map,
                         uint32_t protection) {
    /* The map of a 32-bit kernel runs to the top of 64 bits. */
    if (map->pid == NO_ID && map->start >= LOWEST_32_BIT_KERNEL && map->start <= UINT32_MAX)
        map->size = min_u64(map->size, (1ULL << 32) - map->start);
    /* Where it does not know the bounds of the kernel or of BPF code, it claims all of memory. */
    if (map->pid == NO_ID && map->start < UPPER_HALF && map->size > UPPER_HALF) {
        map->start = map->size = UPPER_HALF;
        return !string_equals(map->path, KERNEL_EXTENSION_PATH);
    }
    if (protection & SIMPLEPERF_PROTECTION_JIT) {
        map->offset = map->start;
        table_at(&simpleperf->jit_paths, table_key(map->path), 0);
    } else if (simpleperf->is_present && map->executable &&
               !table_find(&simpleperf->map_offsets, table_key(map->path), 0)) {
        table_at(&simpleperf->map_offsets, table_key(map->path), 0)->number = map->offset;
    }
    return true;
}

void simpleperf_free(struct simpleperf *simpleperf) {
    text_free(&simpleperf->kallsyms);
    text_free(&simpleperf->tracing_data);
    table_free(&simpleperf->map_offsets);
    table_free(&simpleperf->jit_paths);
}
