#include "stages/extract/perf/sample_layout.h"

#include "stages/extract/format/format.h"

enum { READ_TIME_ENABLED = 1, READ_TIME_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };
enum { BRANCH_HAS_INDEX = 1 << 17, BRANCH_HAS_COUNTERS = 1 << 19, BRANCH_ENTRY_SIZE = 24 };
enum { REGISTERS_32_BIT = 1, MISC_HYPERVISOR = 3 };

static size_t words_for(uint64_t fields) {
    return 8 * (size_t)__builtin_popcountll(fields);
}

static struct bytes take_array(struct cursor *body, uint64_t count, size_t size) {
    return cursor_take(body, count > UINT32_MAX ? UINT64_MAX : count * size);
}

static struct counter_readings take_readings(uint64_t format, struct cursor *body) {
    size_t times = words_for(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    struct counter_readings readings = {.entry_size = 8 + words_for(format & (READ_ID | READ_LOST)),
                                        .id_offset = 8};
    uint64_t count = 1;
    if (format & READ_GROUP) {
        count = cursor_u64(body);
        cursor_take(body, times);
    } else {
        readings.entry_size += times;
        readings.id_offset += times;
    }
    struct bytes entries = take_array(body, count, readings.entry_size);
    if (format & READ_ID)
        readings.entries = entries;
    return readings;
}

static struct bytes take_branches(uint64_t branch_type, struct cursor *body) {
    uint64_t count = cursor_u64(body);
    if (branch_type & BRANCH_HAS_INDEX)
        cursor_u64(body);
    struct bytes entries = take_array(body, count, BRANCH_ENTRY_SIZE);
    if (branch_type & BRANCH_HAS_COUNTERS)
        take_array(body, count, 8);
    return entries;
}

static void take_user_state(const struct perf_event *event, struct cursor *body,
                            struct sample_record *sample) {
    uint64_t abi = event->sample_type & SAMPLE_REGS_USER ? cursor_u64(body) : 0;
    if (abi)
        sample->registers = cursor_take(body, words_for(event->user_registers));
    if (abi == REGISTERS_32_BIT)
        sample->mode |= MODE_32_BIT_TASK;
    uint64_t room = event->sample_type & SAMPLE_STACK_USER ? cursor_u64(body) : 0;
    if (room) {
        struct bytes copy = cursor_take(body, room);
        sample->stack = bytes_slice(copy, 0, cursor_u64(body));
    }
}

static enum sample_mode mode_of(uint16_t misc) {
    unsigned mode = misc & MISC_MODE_MASK;
    return mode == MISC_KERNEL ? MODE_KERNEL : mode >= MISC_HYPERVISOR ? MODE_GUEST : MODE_USER;
}

/* The waits that perf sums up by stack, and writes last, are dated from here on. */
#define OFF_CPU_TIMESTAMP (UINT64_MAX << 32)

/* Newer versions of perf put the wait in the raw data. The sample around it is then of whichever
 * thread was leaving the CPU as the wait ended. */
static bool take_wait(const struct perf_event *event, struct sample_record *sample) {
    if (sample->time >= OFF_CPU_TIMESTAMP)
        sample->cpu = NO_ID;
    if (!(event->sample_type & SAMPLE_RAW))
        return true;
    struct cursor raw = cursor_over(sample->raw);
    *sample = (struct sample_record){.time = sample->time, .cpu = sample->cpu, .mode = MODE_USER};
    sample->pid = cursor_u32(&raw);
    sample->tid = cursor_u32(&raw);
    sample->period = cursor_u64(&raw);
    sample->chain = take_array(&raw, cursor_u64(&raw), 8);
    return !raw.overrun;
}

bool sample_layout_read(const struct perf_event *event, const struct perf_record *record,
                        struct sample_record *sample, struct counter_readings *readings) {
    uint64_t type = event->sample_type;
    struct cursor body = cursor_over(record->body);
    *sample = (struct sample_record){.cpu = NO_ID,
                                     .pid = NO_ID,
                                     .tid = NO_ID,
                                     .mode = mode_of(record->misc),
                                     .period = event->is_frequency ? 1 : max_u64(event->period, 1)};
    *readings = (struct counter_readings){0};
    if (type & SAMPLE_IDENTIFIER)
        cursor_u64(&body);
    if (type & SAMPLE_IP)
        sample->address = cursor_u64(&body);
    if (type & SAMPLE_TID) {
        sample->pid = cursor_u32(&body);
        sample->tid = cursor_u32(&body);
    }
    if (type & SAMPLE_TIME)
        sample->time = cursor_u64(&body);
    if (type & (SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID))
        cursor_take(&body, words_for(type & (SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID)));
    if (type & SAMPLE_CPU)
        sample->cpu = (uint32_t)cursor_u64(&body);
    if (type & SAMPLE_PERIOD)
        sample->period = cursor_u64(&body);
    if (type & SAMPLE_READ)
        *readings = take_readings(event->read_format, &body);
    if (type & SAMPLE_CALLCHAIN)
        sample->chain = take_array(&body, cursor_u64(&body), 8);
    if (type & SAMPLE_RAW)
        sample->raw = cursor_take(&body, cursor_u32(&body));
    if (type & SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(event->branch_sample_type, &body);
    take_user_state(event, &body, sample);
    /* What follows is of no use here. */
    return !body.overrun && (!perf_event_is_off_cpu(event) || take_wait(event, sample));
}
