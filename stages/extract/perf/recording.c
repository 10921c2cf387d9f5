#include "stages/extract/perf/recording.h"

#include "pipeline/analysis/perf_filter.h"
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/extract/format/format.h"
#include "stages/extract/perf/aux_clock.h"
#include "stages/extract/perf/packed_trace.h"
#include "stages/extract/perf/samples.h"
#include "stages/extract/perf/shortfalls.h"
#include "stages/extract/perf/side_band.h"

#include <inttypes.h>
#include <xxhash.h>

enum { FINGERPRINT_SIZE = 256 * 1024 };

static void read_clock(struct clock_record *clock, struct cursor body) {
    clock->shift = cursor_u64(&body);
    clock->multiplier = cursor_u64(&body);
    clock->zero = cursor_u64(&body);
    uint64_t cycles = cursor_u64(&body), mask = cursor_u64(&body);
    cursor_u8(&body);
    if (cursor_u8(&body)) {
        clock->cycles = cycles;
        clock->mask = mask;
    }
}

static void read_aux_buffer(struct recording *recording, const struct perf_record *record) {
    struct cursor body = cursor_over(record->body);
    struct aux_buffer buffer = {.data = record->payload, .moment = recording->latest};
    cursor_u64(&body); /* size */
    buffer.offset = cursor_u64(&body);
    cursor_u64(&body); /* reference */
    cursor_u32(&body); /* idx */
    buffer.tid = cursor_u32(&body);
    buffer.cpu = cursor_u32(&body);
    if (!body.overrun && buffer.data.size)
        vec_push(&recording->aux.buffers, buffer);
}

static void take_tool_record(struct recording *recording, const struct perf_record *record) {
    struct cursor body = cursor_over(record->body);
    if (record->type == PERF_AUXTRACE)
        read_aux_buffer(recording, record);
    else if (record->type == PERF_TIME_CONV)
        read_clock(&recording->clock, body);
    uint32_t kind = record->type == PERF_AUXTRACE_INFO ? (uint32_t)cursor_u64(&body) : 0;
    if (kind == AUXTRACE_CORESIGHT)
        coresight_read_header(&recording->coresight, body);
    else if (kind == AUXTRACE_SPE)
        spe_header_read(&recording->spe, body);
    else if (kind)
        recording->has_foreign_trace = true;
}

static bool is_of_kernel(const struct perf_record *record) {
    return (record->misc & MISC_MODE_MASK) == MISC_KERNEL;
}

static bool is_kernel_map(const struct perf_record *record) {
    return (record->type == PERF_MMAP || record->type == PERF_MMAP2) && is_of_kernel(record) &&
           memmem(record->body.data, record->body.size, KERNEL_PATH, strlen(KERNEL_PATH));
}

static void take_kernel_record(struct recording *recording, const struct perf_record *record) {
    struct sample_id id = perf_events_read_id(&recording->file.events, record->body);
    struct moment moment = recording->latest;
    if (id.event && id.event->sample_type & SAMPLE_TIME)
        moment.time = id.time;
    recording->latest.time = max_u64(recording->latest.time, id.time);

    struct cursor body = cursor_over(record->body);
    if (record->type == PERF_AUX) {
        struct aux_span span = {.moment = moment,
                                .cpu = id.cpu,
                                .tid = id.tid,
                                .pmu_type = id.event ? id.event->type : 0};
        span.offset = cursor_u64(&body);
        span.size = cursor_u64(&body);
        span.flags = cursor_u64(&body);
        vec_push(&recording->aux.spans, span);
    } else if (record->type == PERF_AUX_HW_ID) {
        coresight_add_hardware_id(&recording->coresight, id.cpu, cursor_u64(&body));
    } else if (side_band_is(record)) {
        recording->has_side_band = true;
    } else if (!shortfalls_take(recording, record)) {
        recording->has_kernel_map |= is_kernel_map(record);
        history_add(&recording->history, &recording->file.features.simpleperf, record, moment);
    }
}

static void take_record(void *context, const struct perf_record *record) {
    struct recording *recording = context;
    recording->latest.position = record->position;
    recording->samples += record->type == PERF_SAMPLE;
    if (record->type >= PERF_FIRST_USER_RECORD)
        take_tool_record(recording, record);
    else if (record->type != PERF_SAMPLE)
        take_kernel_record(recording, record);
    else
        recording->has_kernel_samples |= is_of_kernel(record);
}

/* Tells recordings apart without reading gigabytes. */
static const char *fingerprint(struct bytes content) {
    size_t size = min_u64(content.size, FINGERPRINT_SIZE);
    uint64_t hash = XXH3_64bits_withSeed(content.data, size, content.size);
    return intern_format("%016" PRIx64, (uint64_t)XXH3_64bits_withSeed(
                                            content.data + content.size - size, size, hash));
}

static const char *mode_of(const struct aux_records *aux) {
    if (!aux->buffers.count)
        return "";
    const struct aux_buffer *first = aux->buffers.items;
    const char *mode = first->cpu == NO_ID   ? "per-thread"
                       : first->tid == NO_ID ? "system-wide"
                                             : "per-CPU";
    return aux->is_snapshot ? intern_format("%s, snapshot", mode) : mode;
}

enum event_source recording_source_of(const struct recording *recording,
                                      const struct perf_event *event) {
    if (recording->coresight.is_present && event->type == recording->coresight.pmu_type)
        return SOURCE_ETM;
    if (spe_header_has_pmu(&recording->spe, event->type))
        return SOURCE_SPE;
    return perf_event_is_dummy(event) ? SOURCE_SIDE_BAND : SOURCE_SAMPLED;
}

static void write_description(struct recording *recording, struct writer *out) {
    const struct input *input = recording->file.input;
    recording->file.features.recording.id = fingerprint(input->content);
    struct recording_record description = recording->file.features.recording;
    description.name = input->name;
    description.size = input->content.size;
    description.mode = mode_of(&recording->aux);
    run_namer_apply(input->namer, &description);
    writer_put(out, RECORD_RECORDING, &description);
    uint64_t index = 0;
    vec_each (event, &recording->file.events.all)
        writer_emit(out, event, description.id, index++, perf_event_name(event),
                    recording_source_of(recording, event), event->config, event->config1,
                    event->config2, event->config3, event->config4, event->period,
                    event->is_frequency);
    if (recording->clock.multiplier)
        writer_put(out, RECORD_CLOCK, &recording->clock);
}

static void write_address_filters(const struct words *command, struct writer *out) {
    struct words values = {0};
    filters_in_command(command, &values);
    vec_each (value, &values)
        writer_emit(out, address_filter, *value);
    vec_free(&values);
}

/* Under kptr_restrict perf records no map of the kernel. The offset 0 says that it was hidden. */
static void write_hidden_kernel(const struct recording *recording, struct writer *out) {
    const struct perf_features *features = &recording->file.features;
    const char *machine = intern(features->recording.architecture);
    bool is_32_bit = string_starts_with(machine, "armv") || string_ends_with(machine, "86");
    uint64_t start = is_32_bit ? 0xbf000000 : 1ULL << 63; /* on Arm, where modules start */
    writer_emit(out, map, .pid = NO_ID, .start = start, .size = UINT64_MAX - start,
                .executable = true, .path = KERNEL_PATH "_text",
                .build_id = perf_features_build_id(features, KERNEL_PATH));
}

static void write_fragments(const struct recording *recording, const struct fragments *fragments,
                            bool by_reference, struct writer *out) {
    const struct input *input = recording->file.input;
    uint64_t total = 0;
    vec_each (fragment, fragments)
        total += fragment->data.size;
    writer_emit(out, counter, "input.bytes", total);
    vec_each (fragment, fragments) {
        struct fragment_record record = {
            .format = fragment->format,
            .since = history_place(&recording->history, fragment->since),
            .place = history_place(&recording->history, fragment->until),
            .time = fragment->until.time,
            .cpu = fragment->cpu,
            .tid = fragment->tid,
            .flags = fragment->flags,
            .size = fragment->data.size,
            .since_time = fragment->since.time,
        };
        bool is_in_file =
            (uintptr_t)fragment->data.data - (uintptr_t)input->content.data < input->content.size;
        if (by_reference && input->file && is_in_file) {
            record.file = input->file;
            record.offset = (uint64_t)(fragment->data.data - input->content.data);
        } else {
            record.data = fragment->data;
        }
        writer_put(out, RECORD_FRAGMENT, &record);
    }
}

static void assign_sources(struct recording *recording) {
    bool has_spe = recording->spe.is_present, has_etm = recording->coresight.is_present;
    vec_each (buffer, &recording->aux.buffers)
        buffer->source =
            has_spe && (!has_etm || spe_starts(buffer->data)) ? SOURCE_SPE : SOURCE_ETM;
    vec_each (span, &recording->aux.spans)
        span->source = has_spe && (!has_etm || spe_header_has_pmu(&recording->spe, span->pmu_type))
                           ? SOURCE_SPE
                           : SOURCE_ETM;
}

static bool write_recording(struct recording *recording, const struct options *options,
                            struct writer *out, struct error *error) {
    recording->aux.is_snapshot = recording->coresight.is_snapshot;
    vec_each (span, &recording->aux.spans)
        recording->aux.is_snapshot |= (span->flags & AUX_OVERWRITE) != 0;
    assign_sources(recording);
    struct fragments fragments = {0};
    if (recording->coresight.units.count || recording->spe.is_present)
        fragments = fragments_cut(&recording->aux, &recording->problems);
    if (!fragments.count && !recording->samples)
        return shortfalls_explain_nothing(recording, error);

    writer_emit(out, part, STAGE_EXTRACT, recording->file.input->origin);
    write_description(recording, out);
    write_address_filters(&recording->file.features.command, out);
    aux_clock_check(recording);
    coresight_write(&recording->coresight, out, &recording->problems);
    spe_header_write(&recording->spe, recording->file.features.recording.cpu_id, out);
    shortfalls_note(recording);
    profile_write(&recording->problems, out);
    if (recording->has_kernel_samples && !recording->has_kernel_map)
        write_hidden_kernel(recording, out);
    history_trace_files(&recording->history, &recording->file, &recording->clock, options, out);
    history_write(&recording->history, &recording->file.features, out);
    simpleperf_write_symbols(&recording->file.features.simpleperf, out);
    if (recording->has_side_band)
        side_band_extract(&recording->file, out);
    write_fragments(recording, &fragments, options->by_reference, out);
    if (recording->samples)
        samples_extract(&recording->file, &recording->history, options, out);
    vec_free(&fragments);
    return true;
}

bool recording_extract(const struct input *input, const struct options *options, struct writer *out,
                       struct error *error) {
    struct recording recording = {0};
    bool ok = perf_file_open(&recording.file, input, error);
    if (ok) {
        perf_file_read(&recording.file, take_record, &recording, &recording.problems);
        struct bytes unpacked = {0};
        ok = (!recording.file.features.simpleperf.is_present ||
              packed_trace_unpack(input, &recording.aux, &unpacked, error)) &&
             write_recording(&recording, options, out, error);
        file_unmap(unpacked);
    }
    perf_file_close(&recording.file);
    history_free(&recording.history);
    coresight_free(&recording.coresight);
    spe_header_free(&recording.spe);
    vec_free(&recording.aux.buffers);
    vec_free(&recording.aux.spans);
    table_free(&recording.throttles.since);
    profile_free(&recording.problems);
    return ok;
}
