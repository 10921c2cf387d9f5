#include "stages/extract/snapshot/snapshot.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "stages/extract/snapshot/devices.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <xxhash.h>

enum { MAX_BUFFERS = 256 };

struct buffer {
    const char *name;
    struct bytes content;
    enum fragment_format format;
};

struct snapshot {
    const char *name, *folder;
    struct run_namer *namer;
    struct ini trace;
    struct devices devices;
    VEC(struct buffer) buffers;
    struct profile problems;
};

bool snapshot_is_at(const char *path) {
    return file_is_directory(path) ? file_exists(path_below(path, "snapshot.ini"))
                                   : string_equals(path_basename(path), "snapshot.ini");
}

/* A source with no entry writes to the only buffer, if there is only one. */
static bool writes_to(const struct snapshot *snapshot, const struct trace_source *source,
                      const char *buffer) {
    bool has_entries = false;
    vec_each (entry, &snapshot->trace)
        has_entries |= string_equals(entry->section, "source_buffers");
    return !has_entries ||
           strcasecmp(ini_text(&snapshot->trace, "source_buffers", source->name), buffer) == 0;
}

/* The number of the core that the source traces, in the order of the device list. */
static uint64_t cpu_of(const struct snapshot *snapshot, const struct trace_source *source) {
    const struct devices *devices = &snapshot->devices;
    vec_each (entry, &snapshot->trace)
        if (string_equals(entry->section, "core_trace_sources") &&
            strcasecmp(entry->value, source->name) == 0)
            for (size_t cpu = 0; cpu < devices->cores.count; cpu++)
                if (devices->cores.items[cpu] == entry->key)
                    return cpu;
    return devices->cores.count + (size_t)(source - devices->sources.items);
}

static void add_buffer(struct snapshot *snapshot, const char *section) {
    const char *file = ini_text(&snapshot->trace, section, "file"),
               *format = ini_text(&snapshot->trace, section, "format");
    struct buffer buffer = {ini_text(&snapshot->trace, section, "name"),
                            .format = strcasecmp(format, "source_data") == 0 ? FRAGMENT_RAW
                                                                             : FRAGMENT_FRAMED};
    bool has_instructions = false;
    vec_each (source, &snapshot->devices.sources)
        has_instructions |=
            source->unit.protocol != PROTOCOL_OTHER && writes_to(snapshot, source, buffer.name);
    if (!has_instructions)
        return;
    if (buffer.format == FRAGMENT_FRAMED && *format && strcasecmp(format, "coresight") != 0)
        problem_add(
            &snapshot->problems, CAUSE_BUFFER_FORMAT,
            intern_format("The snapshot's trace buffer %s has the format '%s', which is not read.",
                          file, format),
            "Save it in the format 'coresight' or 'source_data'.", .image_path = file);
    else if (!file_map(snapshot_file(snapshot->folder, file), &buffer.content))
        snapshot_report_missing(&snapshot->problems, CAUSE_UNREADABLE_BUFFER, "trace buffer", file);
    else if (buffer.content.size)
        vec_push(&snapshot->buffers, buffer);
}

static bool find_buffers(struct snapshot *snapshot) {
    struct table seen = {0};
    for (const char *at = ini_text(&snapshot->trace, "trace_buffers", "buffers");
         *at && seen.count <= MAX_BUFFERS; at += *at == ',') {
        size_t size = strcspn(at, ",");
        const char *section = ini_fold(at, size);
        if (!table_at(&seen, table_key(section), 0)->number++)
            add_buffer(snapshot, section);
        at += size;
    }
    bool is_within_limit = seen.count <= MAX_BUFFERS;
    table_free(&seen);
    return is_within_limit;
}

static struct recording_record describe(struct snapshot *snapshot) {
    uint64_t hash = 0, size = 0;
    vec_each (buffer, &snapshot->buffers) {
        hash = XXH3_64bits_withSeed(buffer->content.data, buffer->content.size, hash);
        size += buffer->content.size;
    }
    struct recording_record recording = {intern_format("%016" PRIx64, hash),
                                         snapshot->name,
                                         size,
                                         .cpu_id = snapshot->devices.core_type,
                                         .cpus = snapshot->devices.cores.count,
                                         .mode = "snapshot folder"};
    run_namer_apply(snapshot->namer, &recording);
    return recording;
}

static void write_description(struct snapshot *snapshot, const char *id, struct writer *out) {
    writer_emit(out, event, id, 0, "CoreSight trace", SOURCE_ETM);
    problem_add(&snapshot->problems, CAUSE_DEBUGGER_SNAPSHOT,
                .message =
                    "This is a debugger's snapshot: it holds only what was in the trace buffers.",
                .remedy = "Use a larger trace buffer to see more of the run.");
    profile_write(&snapshot->problems, out);
}

static void write_buffer(struct snapshot *snapshot, const struct buffer *buffer,
                         struct recording_record recording, struct writer *out) {
    writer_emit(out, part, STAGE_EXTRACT, snapshot->folder);
    recording.is_continued = buffer != snapshot->buffers.items;
    writer_put(out, RECORD_RECORDING, &recording);
    if (!recording.is_continued)
        write_description(snapshot, recording.id, out);
    uint64_t cpu = NO_ID;
    vec_each (source, &snapshot->devices.sources) {
        struct trace_unit_record unit = source->unit;
        if (!writes_to(snapshot, source, buffer->name))
            continue;
        unit.cpu = cpu_of(snapshot, source);
        cpu = cpu == NO_ID && unit.protocol != PROTOCOL_OTHER ? unit.cpu : cpu;
        writer_put(out, RECORD_TRACE_UNIT, &unit);
    }
    vec_each (dump, &snapshot->devices.dumps)
        writer_put(out, RECORD_MAP, dump);
    writer_emit(out, counter, "input.bytes", buffer->content.size);
    writer_emit(out, fragment, buffer->format, .cpu = cpu, .tid = NO_ID, .flags = FRAGMENT_SNAPSHOT,
                .size = buffer->content.size, .data = buffer->content);
}

static bool read_snapshot(struct snapshot *snapshot, struct error *error) {
    struct ini index;
    if (!ini_read(&index, path_below(snapshot->folder, "snapshot.ini")))
        return fail(error, "%s: cannot read snapshot.ini: %s; check the path and its permissions",
                    snapshot->name, strerror(errno));
    const char *metadata = ini_text(&index, "trace", "metadata");
    devices_read(&snapshot->devices, snapshot->folder, &index, &snapshot->problems);
    vec_free(&index);
    if (!*metadata)
        return fail(error,
                    "%s: snapshot.ini has no `metadata` under [trace], so it names no trace; save "
                    "the snapshot with its trace",
                    snapshot->name);
    if (!ini_read(&snapshot->trace, snapshot_file(snapshot->folder, metadata)))
        return fail(error, "%s: cannot read %s: %s; copy the whole snapshot folder again",
                    snapshot->name, metadata, strerror(errno));
    if (!find_buffers(snapshot))
        return fail(error, "%s: %s lists more than %d buffers; split the snapshot", snapshot->name,
                    metadata, MAX_BUFFERS);
    if (snapshot->buffers.count)
        return true;
    const struct problem_record *problem = NULL;
    /* A missing memory dump is not why there is no trace. */
    profile_each (candidate, &snapshot->problems, problem)
        if (!problem || candidate->cause == CAUSE_BUFFER_FORMAT ||
            (problem->cause == CAUSE_UNREADABLE_DUMP && candidate->cause != CAUSE_UNREADABLE_DUMP))
            problem = candidate;
    if (problem)
        return fail(error, "%s: holds no readable trace. %s %s", snapshot->name, problem->message,
                    problem->remedy);
    return fail(
        error,
        "%s: %s names no buffer with ETM, ETE or PTM trace in it; save the snapshot with its trace",
        snapshot->name, metadata);
}

bool snapshot_extract(const char *path, struct run_namer *namer, struct writer *out,
                      struct error *error) {
    struct snapshot snapshot = {
        path, path_absolute(file_is_directory(path) ? path : path_directory(path)), namer};
    bool ok = read_snapshot(&snapshot, error);
    struct recording_record recording = ok ? describe(&snapshot) : (struct recording_record){0};
    vec_each (buffer, &snapshot.buffers) {
        if (ok)
            write_buffer(&snapshot, buffer, recording, out);
        file_unmap(buffer->content);
    }
    vec_free(&snapshot.buffers);
    vec_free(&snapshot.trace);
    devices_free(&snapshot.devices);
    profile_free(&snapshot.problems);
    return ok;
}
