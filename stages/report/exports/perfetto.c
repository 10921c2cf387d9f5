/* Every traced call as a slice, in the JSON trace event format that ui.perfetto.dev opens. */

#include "pipeline/analysis/cycles.h"
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "stages/report/exports/call_words.h"
#include "stages/report/exports/exports.h"

#include <inttypes.h>

/* Above any thread ID: the idle task of each CPU gets a track of its own from here. */
enum { FIRST_CPU_TRACK = 1 << 30 };

struct timeline {
    struct table labels; /* by a frame's name and address */
    struct table comms;  /* by track */
    bool has_events, counts_cycles;
    enum duration_unit clock; /* UNIT_UNKNOWN for as long as it is perf's */
    uint64_t base, latest;    /* recordings that are not on perf's clock follow one another */
};

static void add_string(struct text *out, const char *string) {
    struct text clean = {0};
    text_add_printable(&clean, string);
    text_add_char(out, '"');
    for (const char *at = text_string(&clean); *at; at++) {
        if (*at == '\t') {
            text_add(out, "\\t");
            continue;
        }
        if (*at == '"' || *at == '\\')
            text_add_char(out, '\\');
        text_add_char(out, *at);
    }
    text_add_char(out, '"');
    text_free(&clean);
}

/* The members that say what the slice is. */
static const char *label_of(struct exporting *exporting, const struct call_record *call) {
    struct timeline *timeline = exporting->state;
    struct table_entry *entry = table_at(&timeline->labels, table_key(call->name), call->address);
    if (!entry->pointer) {
        const struct image_record *image =
            call->kind == FRAME_MARK ? NULL
                                     : profile_find(exporting->profile, image, 1, call->name);
        const char *category = image ? path_basename(image->path) : "mark";
        struct text label = {0};
        text_add(&label, ",\"name\":");
        add_string(&label,
                   call_words_frame(exporting->profile, call->kind, call->name, call->address));
        text_add(&label, ",\"cat\":");
        add_string(&label, category);
        entry->pointer = (void *)intern(text_string(&label));
        text_free(&label);
    }
    return entry->pointer;
}

static uint64_t track_of(const struct call_record *call) {
    return call->cpu == NO_ID ? call->tid : FIRST_CPU_TRACK + call->cpu;
}

static void start_event(struct exporting *exporting, const char *phase,
                        const struct call_record *call) {
    struct timeline *timeline = exporting->state;
    struct text *out = &exporting->out->text;
    text_add(out, timeline->has_events
                      ? ",\n{\"ph\":\""
                      : "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"");
    timeline->has_events = true;
    text_add(out, phase);
    text_add(out, "\",\"pid\":");
    text_add_decimal(out, call->pid == NO_ID ? track_of(call) : call->pid);
    text_add(out, ",\"tid\":");
    text_add_decimal(out, track_of(call));
}

static void add_name(struct exporting *exporting, const struct call_record *call,
                     const char *what) {
    struct text *out = &exporting->out->text;
    start_event(exporting, "M", call);
    text_format(out, ",\"name\":\"%s\",\"args\":{\"name\":", what);
    add_string(out, call->cpu == NO_ID ? call->comm
                                       : intern_format("%s/%" PRIu64, call->comm, call->cpu));
    text_add(out, "}}");
}

static void add_microseconds(struct text *out, const char *key, uint64_t time) {
    text_add(out, key);
    text_add_decimal(out, time / 1000);
    char fraction[] = {'.', (char)('0' + time / 100 % 10), (char)('0' + time / 10 % 10),
                       (char)('0' + time % 10)};
    text_add_bytes(out, fraction, sizeof fraction);
}

static void add_time(struct timeline *timeline, const struct call_record *call, struct text *out) {
    uint64_t time = call->time;
    if (!time) {
        timeline->clock = call->ticks               ? UNIT_TICKS
                          : timeline->counts_cycles ? UNIT_CYCLES
                                                    : UNIT_INSTRUCTIONS;
        time = timeline->base + (timeline->clock == UNIT_TICKS    ? call->ticks
                                 : timeline->clock == UNIT_CYCLES ? call->cycles
                                                                  : call->instructions);
        timeline->latest = max_u64(timeline->latest, time);
    }
    add_microseconds(out, ",\"ts\":", time);
}

static void write_call(struct exporting *exporting, const struct record *record) {
    const struct call_record *call = &record->as.call;
    if (record->type != RECORD_CALL || (call->step == CALL_UNTRACED && call->unit == UNIT_UNKNOWN))
        return;
    struct timeline *timeline = exporting->state;
    struct text *out = &exporting->out->text;
    struct table_entry *comm = table_at(&timeline->comms, track_of(call), 0);
    if (comm->pointer != call->comm) {
        comm->pointer = (void *)call->comm;
        add_name(exporting, call, "thread_name");
        if (call->pid == call->tid)
            add_name(exporting, call, "process_name");
    }
    start_event(exporting,
                call->step == CALL_LEAVE      ? "E"
                : call->step == CALL_UNTRACED ? "X"
                                              : "B",
                call);
    add_time(timeline, call, out);
    if (call->step == CALL_UNTRACED)
        add_microseconds(out, ",\"dur\":", call->duration);
    text_add(out, label_of(exporting, call));
    if (call->unit == UNIT_CYCLES)
        text_format(out, ",\"args\":{\"cycles\":%" PRIu64 "}", call->duration);
    text_add(out, call->step == CALL_RESUME ? ",\"args\":{\"entry\":\"not traced\"}}" : "}");
}

static void begin(struct exporting *exporting) {
    if (!exporting->state)
        exporting->state = memory_zeroed(1, sizeof(struct timeline));
    struct timeline *timeline = exporting->state;
    timeline->base = timeline->latest;
    timeline->counts_cycles = cycles_are_counted(exporting->profile);
}

static bool finish(struct exporting *exporting, struct error *error) {
    const struct timeline *timeline = exporting->state;
    if (!timeline)
        return fail(error, "the input holds no traced calls; a timeline needs trace from `perf "
                           "record -e cs_etm//u -- PROGRAM`, and the binaries that ran");
    text_format(&exporting->out->text, "\n],\"otherData\":{\"clock\":\"%s\"}}\n",
                timeline->clock == UNIT_UNKNOWN ? "the recording's"
                                                : intern_format("one nanosecond for each %s",
                                                                call_words_unit(timeline->clock)));
    return true;
}

static void release(struct exporting *exporting) {
    struct timeline *timeline = exporting->state;
    if (timeline) {
        table_free(&timeline->labels);
        table_free(&timeline->comms);
    }
    free(timeline);
}

const struct exporter perfetto_exporter = {.stream = write_call,
                                           .streamed = RECORD_CALL,
                                           .begin = begin,
                                           .finish = finish,
                                           .release = release};
