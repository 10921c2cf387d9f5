#include "stages/extract/perf/side_band.h"

#include "pipeline/base/intern.h"
#include "stages/extract/format/format.h"

enum { KSYMBOL_REMOVED = 1, MISC_SWITCH_PREEMPTED = 1 << 14 };

struct side_band {
    const struct perf_events *events;
    struct writer *out;
};

bool side_band_is(const struct perf_record *record) {
    return record->type == PERF_SWITCH || record->type == PERF_SWITCH_CPU_WIDE ||
           record->type == PERF_KSYMBOL || record->type == PERF_TEXT_POKE;
}

static void write_switch(const struct side_band *side_band, const struct perf_record *record) {
    struct sample_id id = perf_events_read_id(side_band->events, record->body);
    struct context_switch_record change = {id.time,
                                           id.cpu,
                                           id.pid,
                                           id.tid,
                                           (record->misc & MISC_SWITCH_OUT) != 0,
                                           (record->misc & MISC_SWITCH_PREEMPTED) != 0,
                                           NO_ID,
                                           NO_ID};
    if (record->type == PERF_SWITCH_CPU_WIDE) {
        struct cursor body = cursor_over(record->body);
        change.other_pid = cursor_u32(&body);
        change.other_tid = cursor_u32(&body);
    }
    writer_put(side_band->out, RECORD_CONTEXT_SWITCH, &change);
}

static void take_record(void *context, const struct perf_record *record) {
    const struct side_band *side_band = context;
    struct cursor body = cursor_over(record->body);
    if (record->type == PERF_SWITCH || record->type == PERF_SWITCH_CPU_WIDE) {
        write_switch(side_band, record);
    } else if (record->type == PERF_TEXT_POKE) {
        uint64_t address = cursor_u64(&body), old_size = cursor_u16(&body),
                 new_size = cursor_u16(&body);
        /* With no old bytes it only announces new code. */
        if (old_size && !body.overrun)
            writer_emit(side_band->out, text_poke, address, max_u64(old_size, new_size));
    } else if (record->type == PERF_KSYMBOL) {
        uint64_t address = cursor_u64(&body), size = cursor_u32(&body);
        cursor_u16(&body);
        if (!(cursor_u16(&body) & KSYMBOL_REMOVED) && !body.overrun)
            writer_emit(side_band->out, symbol, KERNEL_EXTENSION_PATH, address, size,
                        intern_bytes(cursor_take(&body, body.left)));
    }
}

void side_band_extract(struct perf_file *file, struct writer *out) {
    perf_file_read_again(file, take_record, &(struct side_band){&file->events, out});
}
