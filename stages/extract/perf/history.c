#include "stages/extract/perf/history.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/extract/format/format.h"

enum { PROTECTION_EXECUTE = 4, MMAP2_IDENTITY_SIZE = 24, MMAP2_BUILD_ID_MAX_SIZE = 20 };

struct history_entry {
    struct moment moment;
    enum record_type type;
    union {
        struct task_record task;
        struct map_record map;
    } as;
};

int moment_compare(struct moment left, struct moment right) {
    return left.time != right.time ? compare_u64(left.time, right.time)
                                   : compare_u64(left.position, right.position);
}

static struct map_record read_map(const struct perf_record *record, struct cursor *body,
                                  uint32_t *protection) {
    struct map_record map = {.pid = cursor_u32(body),
                             .executable = !(record->misc & MISC_MMAP_DATA)};
    cursor_u32(body);
    map.start = cursor_u64(body);
    map.size = cursor_u64(body);
    map.offset = cursor_u64(body);
    if (record->type == PERF_MMAP2) {
        struct bytes identity = cursor_take(body, MMAP2_IDENTITY_SIZE);
        if (identity.size && record->misc & MISC_MMAP_BUILD_ID)
            map.build_id = intern_hex(
                bytes_slice(identity, 4, min_u64(identity.data[0], MMAP2_BUILD_ID_MAX_SIZE)));
        *protection = cursor_u32(body);
        cursor_u32(body);
        if (*protection)
            map.executable = (*protection & PROTECTION_EXECUTE) != 0;
    }
    map.path = intern_bytes(cursor_take(body, body->left));
    if ((record->misc & MISC_MODE_MASK) == MISC_KERNEL)
        map.pid = NO_ID;
    return map;
}

static struct task_record read_task(const struct perf_record *record, struct cursor *body) {
    struct task_record task = {.pid = cursor_u32(body), .parent_pid = NO_ID, .parent_tid = NO_ID};
    if (record->type == PERF_FORK || record->type == PERF_EXIT) {
        task.parent_pid = cursor_u32(body);
        task.tid = cursor_u32(body);
        task.parent_tid = cursor_u32(body);
        task.change = record->type == PERF_EXIT              ? TASK_EXITED
                      : record->misc & MISC_FORK_SYNTHESIZED ? TASK_FOUND
                                                             : TASK_FORKED;
        return task;
    }
    task.tid = cursor_u32(body);
    if (record->type == PERF_COMM) {
        task.comm = intern_bytes(cursor_take(body, body->left));
        task.change = record->misc & MISC_COMM_EXEC ? TASK_EXECED : TASK_NAMED;
    }
    return task;
}

void history_add(struct history *history, struct simpleperf *simpleperf,
                 const struct perf_record *record, struct moment moment) {
    unsigned mode = record->misc & MISC_MODE_MASK;
    if (mode == MISC_GUEST_KERNEL || mode == MISC_GUEST_USER)
        return;
    /* A name ends at its NUL, so the sample ID after it needs no cutting off. */
    struct cursor body = cursor_over(record->body);
    struct history_entry entry = {.moment = moment};
    uint32_t protection = 0;
    switch (record->type) {
    case PERF_MMAP:
    case PERF_MMAP2:
        entry.type = RECORD_MAP;
        entry.as.map = read_map(record, &body, &protection);
        if (!simpleperf_take_map(simpleperf, &entry.as.map, protection))
            return;
        break;
    case PERF_COMM:
    case PERF_FORK:
    case PERF_EXIT:
    case PERF_ITRACE_START:
        entry.type = RECORD_TASK;
        entry.as.task = read_task(record, &body);
        break;
    default:
        return;
    }
    if (!body.overrun)
        vec_push(&history->entries, entry);
}

static int compare_entries(const void *left, const void *right) {
    return moment_compare(((const struct history_entry *)left)->moment,
                          ((const struct history_entry *)right)->moment);
}

void history_write(struct history *history, const struct perf_features *features,
                   struct writer *out) {
    vec_sort(&history->entries, compare_entries);
    vec_each (entry, &history->entries) {
        vec_push(&history->moments, entry->moment);
        /* Every history record starts with these two fields. */
        entry->as.task.place = history->moments.count;
        entry->as.task.time = entry->moment.time;
        struct map_record *map = &entry->as.map;
        if (entry->type == RECORD_MAP && !(map->build_id && *map->build_id))
            map->build_id = perf_features_build_id(
                features, string_starts_with(map->path, KERNEL_PATH) ? KERNEL_PATH : map->path);
        writer_put(out, entry->type, &entry->as);
    }
    vec_free(&history->entries);
}

uint64_t history_place(const struct history *history, struct moment moment) {
    size_t low = 0, high = history->moments.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (moment_compare(history->moments.items[middle], moment) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void history_free(struct history *history) {
    vec_free(&history->entries);
    vec_free(&history->moments);
}
