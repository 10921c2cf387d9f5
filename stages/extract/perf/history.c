#include "stages/extract/perf/history.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "stages/extract/format/format.h"
#include "stages/extract/perf/jit_maps.h"

enum { PROTECTION_EXECUTE = 4, MMAP2_IDENTITY_SIZE = 24, MMAP2_BUILD_ID_MAX_SIZE = 20 };

int moment_compare(struct moment left, struct moment right) {
    return left.time != right.time ? compare_u64(left.time, right.time)
                                   : compare_u64(left.position, right.position);
}

static struct map_record read_map(const struct perf_record *record, struct cursor *body,
                                  uint32_t *protection, struct file_mark *file) {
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
        else if (identity.size)
            *file = (struct file_mark){load_u32(identity.data), load_u32(identity.data + 4),
                                       load_u64(identity.data + 8), load_u64(identity.data + 16)};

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
    struct history_entry entry = {.moment = moment, .order = history->entries.count};
    uint32_t protection = 0;
    switch (record->type) {
    case PERF_MMAP:
    case PERF_MMAP2:
        entry.type = RECORD_MAP;
        entry.as.map = read_map(record, &body, &protection, &entry.file);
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
    const struct history_entry *a = left, *b = right;
    int order = moment_compare(a->moment, b->moment);
    return order ? order : compare_u64(a->order, b->order);
}

/* The files of code that were mapped from one path, and that have no build ID of their own. */
struct path_use {
    struct file_mark first;
    bool is_shared;
};

static void note_use(struct table *uses, const struct history_entry *entry) {
    struct table_entry *known = table_at(uses, table_key(entry->as.map.path), 0);
    if (!known->pointer)
        known->pointer = memory_zeroed(1, sizeof(struct path_use));
    struct path_use *use = known->pointer;
    use->is_shared |= file_marks_differ(use->first, entry->file);
    if (!use->first.generation && entry->file.inode)
        use->first = entry->file;
}

static bool is_path_shared(const struct table *uses, const struct history_entry *entry) {
    const char *path = entry->as.map.path;
    const struct table_entry *own = table_find(uses, table_key(path), 0),
                             *live = table_find(uses, table_key(path_before_deletion(path)), 0);
    return (own && ((const struct path_use *)own->pointer)->is_shared) ||
           (live && live != own &&
            (((const struct path_use *)live->pointer)->is_shared ||
             file_marks_differ(((const struct path_use *)live->pointer)->first, entry->file)));
}

/* perf's table has the ID of whatever was at each path when the recording ended. */
static void add_build_ids(struct history *history, const struct perf_features *features) {
    struct table uses = {0};
    vec_each (entry, &history->entries) {
        struct map_record *map = &entry->as.map;
        if (entry->type != RECORD_MAP)
            continue;
        map->build_id = intern(map->build_id);
        if (map->executable && !*map->build_id && !path_is_anonymous(map->path))
            note_use(&uses, entry);
    }
    vec_each (entry, &history->entries) {
        struct map_record *map = &entry->as.map;
        if (entry->type != RECORD_MAP || *map->build_id)
            continue;
        if (is_path_shared(&uses, entry)) {
            map->doubt = MAP_PATH_SHARED;
            continue;
        }
        map->build_id = perf_features_build_id(
            features, string_starts_with(map->path, KERNEL_PATH) ? KERNEL_PATH : map->path);
        if (!*map->build_id)
            map->build_id = perf_features_build_id(features, path_before_deletion(map->path));
    }
    table_free_pointers(&uses);
}

void history_trace_files(struct history *history, const struct perf_file *file,
                         const struct clock_record *clock, const struct options *options,
                         struct writer *out) {
    struct local_files local;
    vec_sort(&history->entries, compare_entries);
    add_build_ids(history, &file->features);
    local_files_init(&local, file, &history->entries);
    vec_each (entry, &history->entries)
        if (entry->type == RECORD_MAP)
            local_files_vouch(&local, entry);
    jit_maps_add(&history->entries, (struct jit_search){file, clock, options, &local, out});
    local_files_free(&local);
}

void history_write(struct history *history, const struct perf_features *features,
                   struct writer *out) {
    vec_sort(&history->entries, compare_entries);
    add_build_ids(history, features);
    vec_each (entry, &history->entries) {
        vec_push(&history->moments, entry->moment);
        /* Every history record starts with these two fields. */
        entry->as.task.place = history->moments.count;
        entry->as.task.time = entry->moment.time;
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
