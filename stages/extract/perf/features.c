#include "stages/extract/perf/features.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/extract/format/format.h"

enum { BUILD_ID_MAX_SIZE = 20, BUILD_ID_FIELD_SIZE = 24 };

static const char *take_string(struct cursor *cursor) {
    return intern_bytes(cursor_take(cursor, cursor_u32(cursor)));
}

void perf_features_add_build_id(struct perf_features *features, uint16_t misc, struct bytes body) {
    struct cursor cursor = cursor_over(body);
    cursor_u32(&cursor);
    struct bytes id = cursor_take(&cursor, BUILD_ID_FIELD_SIZE);
    unsigned mode = misc & MISC_MODE_MASK;
    if (!id.size || mode == MISC_GUEST_KERNEL || mode == MISC_GUEST_USER)
        return;
    id.size = misc & MISC_BUILD_ID_SIZE ? min_u64(id.data[BUILD_ID_MAX_SIZE], BUILD_ID_MAX_SIZE)
                                        : BUILD_ID_MAX_SIZE;
    const char *path = intern_bytes(cursor_take(&cursor, cursor.left)), *hex = intern_hex(id);
    if (!hex[strspn(hex, "0")])
        return;
    /* Where perf found a vmlinux, it files the kernel's ID under that path. */
    if (mode == MISC_KERNEL && path[0] != '[' && !strstr(path, ".ko"))
        path = intern(KERNEL_PATH);
    table_at(&features->build_id_by_path, table_key(path), 0)->pointer = (void *)hex;
}

const char *perf_features_build_id(const struct perf_features *features, const char *path) {
    const struct table_entry *entry =
        table_find(&features->build_id_by_path, table_key(intern(path)), 0);
    return entry ? entry->pointer : "";
}

static void read_build_ids(struct perf_features *features, struct cursor cursor) {
    while (cursor.left) {
        cursor_u32(&cursor);
        uint16_t misc = cursor_u16(&cursor), size = cursor_u16(&cursor);
        if (size < PERF_RECORD_HEADER_SIZE)
            return;
        perf_features_add_build_id(features, misc,
                                   cursor_take(&cursor, size - PERF_RECORD_HEADER_SIZE));
    }
}

static void read_command(struct perf_features *features, struct cursor cursor) {
    struct text line = {0};
    features->command.count = 0;
    for (uint32_t count = cursor_u32(&cursor); count && cursor.left; count--) {
        const char *word = take_string(&cursor);
        vec_push(&features->command, word);
        const char *quote = strchr(word, ' ') ? "'" : "";
        text_format(&line, "%s%s%s%s", line.size ? " " : "", quote, word, quote);
    }
    features->recording.command = intern(text_string(&line));
    text_free(&line);
}

static void read_event_names(struct perf_events *events, struct cursor cursor) {
    uint32_t count = cursor_u32(&cursor), attr_size = cursor_u32(&cursor);
    for (size_t i = 0; i < count && i < events->all.count; i++) {
        cursor_take(&cursor, attr_size);
        uint64_t id_count = cursor_u32(&cursor);
        const char *name = take_string(&cursor);
        cursor_take(&cursor, 8 * id_count);
        if (!cursor.overrun)
            events->all.items[i].name = name;
    }
}

void perf_features_read(struct perf_features *features, struct perf_events *events,
                        uint64_t feature, struct bytes body) {
    struct recording_record *recording = &features->recording;
    struct cursor cursor = cursor_over(body);
    switch (feature) {
    case FEATURE_TRACING_DATA:
        features->tracing_data = body;
        break;
    case FEATURE_BUILD_ID:
        read_build_ids(features, cursor);
        break;
    case FEATURE_HOSTNAME:
        recording->host = take_string(&cursor);
        break;
    case FEATURE_OS_RELEASE:
        recording->os_release = take_string(&cursor);
        break;
    case FEATURE_VERSION:
        recording->recorder = intern_format("perf %s", take_string(&cursor));
        break;
    case FEATURE_ARCHITECTURE:
        recording->architecture = take_string(&cursor);
        break;
    case FEATURE_CPU_COUNT:
        recording->cpus = cursor_u32(&cursor);
        break;
    case FEATURE_CPU_ID:
        recording->cpu_id = take_string(&cursor);
        break;
    case FEATURE_COMMAND:
        read_command(features, cursor);
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(events, cursor);
        break;
    default:
        simpleperf_read_feature(&features->simpleperf, recording, events, feature, body);
        break;
    }
}

void perf_features_free(struct perf_features *features) {
    vec_free(&features->command);
    simpleperf_free(&features->simpleperf);
    table_free(&features->build_id_by_path);
}
