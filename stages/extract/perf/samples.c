#include "stages/extract/perf/samples.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/extract/format/format.h"
#include "stages/extract/perf/sample_layout.h"
#include "stages/extract/perf/sample_names.h"
#include "stages/extract/perf/tracepoints.h"

enum { PERF_CALLCHAIN_DEFERRED = 22, DEFAULT_LONGEST_CHAIN = 127, BRANCH_CALL_STACK = 1 << 11 };
enum { OFF_CPU_LONGEST_CHAIN = 32 };
/* The bits of branch_sample_type that choose kinds of branch. perf sets none for those from trace.
 */
enum { BRANCH_ANY = 1 << 3, BRANCH_KINDS = 0x3ff8 };

struct sampling {
    struct perf_file *file;
    const struct history *history;
    struct writer *out;
    struct tracepoints tracepoints;
    struct sample_name *names;  /* by event */
    bool *is_announced;         /* by event */
    struct table last_readings; /* by ID and thread */
    uint64_t damaged;

    bool has_read_deferred;
    struct table deferred; /* cookie → where its chain is in `deferred_chains`, after its size */
    struct text deferred_chains, joined;
};

static uint64_t flags_of(const struct perf_event *event, const char *name) {
    bool has_calls =
        event->sample_type & SAMPLE_BRANCH_STACK && event->branch_sample_type & BRANCH_CALL_STACK;
    bool is_switch =
        perf_event_counts_switches(event) || string_starts_with(name, "sched:sched_switch");
    bool has_every_branch =
        event->sample_type & SAMPLE_BRANCH_STACK &&
        (event->branch_sample_type & BRANCH_ANY || !(event->branch_sample_type & BRANCH_KINDS));
    bool has_chains = event->sample_type & SAMPLE_CALLCHAIN || perf_event_is_off_cpu(event);
    return (has_chains ? SAMPLER_HAS_CHAINS : 0) |
           (event->sample_type & SAMPLE_STACK_USER ? SAMPLER_HAS_STACKS : 0) |
           (is_switch ? SAMPLER_IS_SWITCH : 0) | (has_calls ? SAMPLER_BRANCHES_ARE_CALLS : 0) |
           (has_every_branch ? SAMPLER_HAS_EVERY_BRANCH : 0);
}

static enum measure_kind kind_of(const struct perf_event *event) {
    return perf_event_is_tracepoint(event) ? MEASURE_TRACEPOINT
           : perf_event_is_off_cpu(event)  ? MEASURE_OFF_CPU
           : perf_event_is_clock(event)    ? MEASURE_CLOCK
                                           : MEASURE_COUNTER;
}

static void announce(struct sampling *sampling, uint64_t index) {
    if (sampling->is_announced[index])
        return;
    sampling->is_announced[index] = true;
    const struct perf_event *event = &sampling->file->events.all.items[index];
    const struct sample_name *joined = &sampling->names[index];
    bool is_tracepoint = perf_event_is_tracepoint(event);
    const struct tracepoint *format =
        is_tracepoint ? tracepoints_find(&sampling->tracepoints, event->config) : NULL;
    const char *name =
        format && !(event->name && *event->name) ? format->name : perf_event_name(event);
    uint64_t longest_chain = perf_event_is_off_cpu(event) ? OFF_CPU_LONGEST_CHAIN
                             : event->longest_chain       ? event->longest_chain
                                                          : DEFAULT_LONGEST_CHAIN;
    writer_emit(sampling->out, sampler, index, joined->whole ? joined->whole : name, kind_of(event),
                flags_of(event, name),
                event->sample_type & SAMPLE_REGS_USER ? event->user_registers : 0, longest_chain,
                event->stack_size, joined->part, joined->core);
    if (format)
        vec_each (field, &format->fields)
            writer_emit(sampling->out, trace_field, index, field->name, field->kind, field->offset,
                        field->size);
    else if (is_tracepoint && event->sample_type & SAMPLE_RAW)
        problem_emit(sampling->out, CAUSE_NO_TRACEPOINT_FORMAT, .subject = name,
                     .message = intern_format(
                         "The recording does not describe %s, so its fields are not shown.", name),
                     .remedy = "Record again as a user who can read /sys/kernel/tracing.");
}

static void write_sample(struct sampling *sampling, const struct perf_event *event,
                         struct sample_record *sample) {
    sample->event = (uint64_t)(event - sampling->file->events.all.items);
    announce(sampling, sample->event);
    writer_put_interned(sampling->out, RECORD_SAMPLE, sample);
}

/* Each counter that has moved since its last reading gets a sample, weighted by how far. */
static void write_readings(struct sampling *sampling, const struct counter_readings *readings,
                           struct sample_record *sample) {
    for (size_t at = 0; at < readings->entries.size; at += readings->entry_size) {
        uint64_t value = load_u64(readings->entries.data + at),
                 id = load_u64(readings->entries.data + at + readings->id_offset);
        const struct perf_event *event = perf_events_find(&sampling->file->events, id);
        uint64_t *last =
            &table_at(&sampling->last_readings, id, event->is_inherited ? sample->tid : 0)->number;
        sample->period = value - min_u64(*last, value);
        *last = value;
        if (sample->period)
            write_sample(sampling, event, sample);
        sample->raw = sample->branches = (struct bytes){0}; /* they are the leader's */
    }
}

static void keep_deferred(void *context, const struct perf_record *record) {
    struct sampling *sampling = context;
    if (record->type != PERF_CALLCHAIN_DEFERRED)
        return;
    struct cursor body = cursor_over(record->body);
    uint64_t cookie = cursor_u64(&body), count = cursor_u64(&body);
    if (body.overrun || count > body.left / 8)
        return;
    table_at(&sampling->deferred, cookie, 0)->number = sampling->deferred_chains.size;
    text_add_bytes(&sampling->deferred_chains, record->body.data + 8, 8 + 8 * count);
}

/* A deferred chain ends in its mark and the cookie of its user part. */
enum { DEFERRAL_SIZE = 2 * sizeof(uint64_t) };

static struct bytes join_deferred(struct sampling *sampling, struct bytes chain) {
    if (chain.size < DEFERRAL_SIZE ||
        load_u64(chain.data + chain.size - DEFERRAL_SIZE) != CONTEXT_USER_DEFERRED)
        return chain;
    if (!sampling->has_read_deferred)
        perf_file_read_again(sampling->file, keep_deferred, sampling);
    sampling->has_read_deferred = true;
    const struct table_entry *entry =
        table_find(&sampling->deferred, load_u64(chain.data + chain.size - 8), 0);
    if (!entry)
        return chain;
    const uint8_t *kept = text_bytes(&sampling->deferred_chains).data + entry->number;
    uint64_t user = htole64(CONTEXT_USER);
    sampling->joined.size = 0;
    text_add_bytes(&sampling->joined, chain.data, chain.size - DEFERRAL_SIZE);
    text_add_bytes(&sampling->joined, &user, sizeof user);
    text_add_bytes(&sampling->joined, kept + 8, 8 * load_u64(kept));
    return text_bytes(&sampling->joined);
}

static void take_record(void *context, const struct perf_record *record) {
    struct sampling *sampling = context;
    if (record->type != PERF_SAMPLE)
        return;
    const struct perf_event *event = perf_events_of_sample(&sampling->file->events, record->body);
    struct sample_record sample;
    struct counter_readings readings;
    if (!event || !sample_layout_read(event, record, &sample, &readings)) {
        sampling->damaged++;
        return;
    }
    /* perf marks each start of the trace with a branch from nowhere. */
    if (!sample.address && perf_event_lists_branches(event))
        return;
    sample.place = history_place(sampling->history, (struct moment){sample.time, record->position});
    sample.chain = join_deferred(sampling, sample.chain);
    if (readings.entries.size)
        write_readings(sampling, &readings, &sample);
    else
        write_sample(sampling, event, &sample);
}

void samples_extract(struct perf_file *file, const struct history *history,
                     const struct options *options, struct writer *out) {
    (void)options;
    struct sampling sampling = {file, history, out, .names = sample_names_find(&file->events),
                                .is_announced =
                                    memory_zeroed(file->events.all.count + 1, sizeof(bool))};
    tracepoints_read(&sampling.tracepoints, file->features.tracing_data);
    /* A kind of core that got no sample belongs in the split too. */
    for (size_t i = 0; i < file->events.all.count; i++)
        if (sampling.names[i].whole)
            announce(&sampling, i);
    perf_file_read_again(file, take_record, &sampling);
    if (sampling.damaged)
        problem_emit(
            out, CAUSE_DAMAGED_SAMPLE, .count = sampling.damaged,
            .message = intern_format(
                "%s has samples that are shorter than their events say. They were left out.",
                file->input->name),
            .remedy = "Copy the file again from the machine that recorded it.");
    free(sampling.names);
    free(sampling.is_announced);
    tracepoints_free(&sampling.tracepoints);
    table_free(&sampling.last_readings);
    table_free(&sampling.deferred);
    text_free(&sampling.deferred_chains);
    text_free(&sampling.joined);
}
