#include "stages/extract/format/events.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/extract/format/format.h"

#include <inttypes.h>

/* Offsets in struct perf_event_attr, and values of its fields: perf_event_open(2). */
enum {
    ATTR_TYPE = 0,
    ATTR_CONFIG = 8,
    ATTR_SAMPLE_PERIOD = 16,
    ATTR_SAMPLE_TYPE = 24,
    ATTR_READ_FORMAT = 32,
    ATTR_FLAGS = 40,
    ATTR_CONFIG1 = 56,
    ATTR_CONFIG2 = 64,
    ATTR_BRANCH_SAMPLE_TYPE = 72,
    ATTR_SAMPLE_REGS_USER = 80,
    ATTR_SAMPLE_STACK_USER = 88,
    ATTR_CLOCKID = 92,
    ATTR_SAMPLE_MAX_STACK = 108,
    ATTR_AUX_ACTION = 116,
    ATTR_CONFIG3 = 128,
    ATTR_CONFIG4 = 136,
};
enum { TYPE_HARDWARE = 0, TYPE_SOFTWARE = 1, TYPE_TRACEPOINT = 2, TYPE_HW_CACHE = 3 };
enum { HARDWARE_BRANCHES = 4, PMU_TYPE_SHIFT = 32 };
enum {
    SOFTWARE_TASK_CLOCK = 1,
    SOFTWARE_SWITCHES = 3,
    SOFTWARE_DUMMY = 9,
    SOFTWARE_BPF_OUTPUT = 10
};
enum {
    FLAG_INHERIT = 1 << 1,
    FLAG_FREQUENCY = 1 << 10,
    FLAG_SAMPLE_ID_ALL = 1 << 18,
    FLAG_USE_CLOCKID = 1 << 25
};
enum { CLOCKID_MONOTONIC = 1 };

/* What an older, shorter attribute lacks reads as zero. */
static uint64_t word_at(struct bytes attr, size_t offset) {
    uint8_t word[sizeof(uint64_t)] = {0};
    struct bytes stored = bytes_slice(attr, offset, sizeof word);
    if (stored.size)
        memcpy(word, stored.data, stored.size);
    return load_u64(word);
}

void perf_events_add(struct perf_events *events, struct bytes attr, struct bytes ids) {
    for (size_t at = 0; at + 8 <= ids.size; at += 8)
        table_at(&events->index_by_id, load_u64(ids.data + at), 0)->number = events->all.count;
    vec_push(&events->all,
             (struct perf_event){
                 .type = (uint32_t)word_at(attr, ATTR_TYPE),
                 .config = word_at(attr, ATTR_CONFIG),
                 .period = word_at(attr, ATTR_SAMPLE_PERIOD),
                 .sample_type = word_at(attr, ATTR_SAMPLE_TYPE),
                 .read_format = word_at(attr, ATTR_READ_FORMAT),
                 .is_frequency = word_at(attr, ATTR_FLAGS) & FLAG_FREQUENCY,
                 .has_sample_id = word_at(attr, ATTR_FLAGS) & FLAG_SAMPLE_ID_ALL,
                 .config1 = word_at(attr, ATTR_CONFIG1),
                 .config2 = word_at(attr, ATTR_CONFIG2),
                 .branch_sample_type = word_at(attr, ATTR_BRANCH_SAMPLE_TYPE),
                 .user_registers = word_at(attr, ATTR_SAMPLE_REGS_USER),
                 .stack_size = (uint32_t)word_at(attr, ATTR_SAMPLE_STACK_USER),
                 .longest_chain = (uint16_t)word_at(attr, ATTR_SAMPLE_MAX_STACK),
                 .is_inherited = word_at(attr, ATTR_FLAGS) & FLAG_INHERIT,
                 .has_own_clock = word_at(attr, ATTR_FLAGS) & FLAG_USE_CLOCKID,
                 .clock_id = (uint32_t)word_at(attr, ATTR_CLOCKID),
                 .is_monotonic = word_at(attr, ATTR_FLAGS) & FLAG_USE_CLOCKID &&
                                 (uint32_t)word_at(attr, ATTR_CLOCKID) == CLOCKID_MONOTONIC,
                 .has_aux_action = (uint32_t)word_at(attr, ATTR_AUX_ACTION),
                 .config3 = word_at(attr, ATTR_CONFIG3),
                 .config4 = word_at(attr, ATTR_CONFIG4),
             });
}

struct perf_event *perf_events_find(const struct perf_events *events, uint64_t id) {
    const struct table_entry *entry = table_find(&events->index_by_id, id, 0);
    return events->all.count ? &events->all.items[entry ? entry->number : 0] : NULL;
}

static size_t bytes_for(uint64_t fields) {
    return 8 * (size_t)__builtin_popcountll(fields);
}

/* perf keeps the ID at the same distance from the end for every event of a file. */
static const struct perf_event *event_of(const struct perf_events *events, struct bytes body) {
    uint64_t type = events->all.items[0].sample_type;
    size_t from_end = type & SAMPLE_IDENTIFIER ? 8
                      : type & SAMPLE_ID ? 8 + bytes_for(type & (SAMPLE_STREAM_ID | SAMPLE_CPU))
                                         : 0;
    if (!from_end || body.size < from_end)
        return events->all.items;
    return perf_events_find(events, load_u64(body.data + body.size - from_end));
}

struct sample_id perf_events_read_id(const struct perf_events *events, struct bytes body) {
    struct sample_id id = {.pid = NO_ID, .tid = NO_ID, .cpu = NO_ID};
    if (!events->all.count || !events->all.items[0].has_sample_id)
        return id;
    id.event = event_of(events, body);
    uint64_t type = id.event->sample_type;
    size_t size = bytes_for(type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID |
                                    SAMPLE_CPU | SAMPLE_IDENTIFIER));
    if (size > body.size)
        return id;
    id.size = size;
    struct cursor cursor = cursor_over(bytes_slice(body, body.size - size, size));
    if (type & SAMPLE_TID) {
        id.pid = cursor_u32(&cursor);
        id.tid = cursor_u32(&cursor);
    }
    if (type & SAMPLE_TIME)
        id.time = cursor_u64(&cursor);
    if (id.time == UINT64_MAX)
        id.time = 0;
    cursor_take(&cursor, bytes_for(type & (SAMPLE_ID | SAMPLE_STREAM_ID)));
    if (type & SAMPLE_CPU)
        id.cpu = cursor_u32(&cursor);
    return id;
}

const struct perf_event *perf_events_of_sample(const struct perf_events *events,
                                               struct bytes body) {
    if (events->all.count < 2)
        return events->all.items;
    uint64_t type = events->all.items[0].sample_type;
    if (!(type & (SAMPLE_IDENTIFIER | SAMPLE_ID)))
        return events->all.items;
    size_t offset = type & SAMPLE_IDENTIFIER
                        ? 0
                        : bytes_for(type & (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR));
    return perf_events_find(events, word_at(body, offset));
}

const char *perf_event_name(const struct perf_event *event) {
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
    if (event->name && *event->name)
        return event->name;
    uint64_t config = perf_event_core_pmu(event) ? (uint32_t)event->config : event->config;
    if (event->type == TYPE_HARDWARE && config < COUNT_OF(hardware))
        return hardware[config];
    if (event->type == TYPE_SOFTWARE && event->config < COUNT_OF(software))
        return software[event->config];
    return intern_format("pmu%" PRIu32 "/config=%#" PRIx64 "/", event->type, config);
}

bool perf_event_is_dummy(const struct perf_event *event) {
    return event->type == TYPE_SOFTWARE && event->config == SOFTWARE_DUMMY;
}

bool perf_event_is_tracepoint(const struct perf_event *event) {
    return event->type == TYPE_TRACEPOINT;
}

bool perf_event_is_clock(const struct perf_event *event) {
    return event->type == TYPE_SOFTWARE && event->config <= SOFTWARE_TASK_CLOCK &&
           (event->sample_type & SAMPLE_PERIOD || !event->is_frequency);
}

bool perf_event_counts_switches(const struct perf_event *event) {
    return event->type == TYPE_SOFTWARE && event->config == SOFTWARE_SWITCHES;
}

bool perf_event_is_off_cpu(const struct perf_event *event) {
    return event->type == TYPE_SOFTWARE && event->config == SOFTWARE_BPF_OUTPUT &&
           string_starts_with(perf_event_name(event), "offcpu-time");
}

bool perf_event_lists_branches(const struct perf_event *event) {
    return event->type == TYPE_HARDWARE && event->config == HARDWARE_BRANCHES &&
           event->sample_type & SAMPLE_ADDR && !event->is_frequency && event->period == 1;
}

uint32_t perf_event_core_pmu(const struct perf_event *event) {
    bool is_generic = event->type == TYPE_HARDWARE || event->type == TYPE_HW_CACHE;
    return is_generic ? (uint32_t)(event->config >> PMU_TYPE_SHIFT) : 0;
}

void perf_events_free(struct perf_events *events) {
    vec_free(&events->all);
    table_free(&events->index_by_id);
}
