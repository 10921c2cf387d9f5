#include "stages/extract/perf/shortfalls.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/extract/format/format.h"

#include <inttypes.h>
#include <math.h>

/* A throttle ends at the next tick, though that is recorded only once the thread runs again. */
enum { LONGEST_TICK = 10 * 1000 * 1000 };

static void take_throttle(struct recording *recording, bool is_start, struct cursor body) {
    uint64_t time = cursor_u64(&body);
    cursor_u64(&body); /* id */
    uint64_t *since = &table_at(&recording->throttles.since, cursor_u64(&body), 0)->number;
    if (is_start) {
        recording->throttles.count++;
        recording->throttles.nanoseconds += LONGEST_TICK;
    } else if (*since) {
        recording->throttles.nanoseconds -= LONGEST_TICK - min_u64(time - *since, LONGEST_TICK);
    }
    *since = is_start ? time : 0;
}

bool shortfalls_take(struct recording *recording, const struct perf_record *record) {
    struct cursor body = cursor_over(record->body);
    switch (record->type) {
    case PERF_LOST:
        cursor_u64(&body); /* id */
        recording->lost_records += cursor_u64(&body);
        return true;
    case PERF_LOST_SAMPLES:
        /* What `perf record --filter` dropped was not wanted. */
        if (!(record->misc & MISC_LOST_SAMPLES_BPF))
            recording->lost_samples += cursor_u64(&body);
        return true;
    case PERF_THROTTLE:
    case PERF_UNTHROTTLE:
        take_throttle(recording, record->type == PERF_THROTTLE, body);
        return true;
    default:
        return false;
    }
}

static void note_event(struct recording *recording, const struct perf_event *event) {
    struct profile *problems = &recording->problems;
    if (recording_source_of(recording, event) == SOURCE_ETM && coresight_is_strobed(event))
        problem_add(
            problems, CAUSE_STROBING,
            .message =
                "A CoreSight configuration was in force; strobing traces only short windows.",
            .remedy = "Record with plain cs_etm// to see the whole run.");
    if (event->has_aux_action)
        problem_add(
            problems, CAUSE_AUX_ACTION,
            .message =
                "An aux-action paused and resumed the trace, so it holds only windows of the run.",
            .remedy = "Record without aux-action to see the whole run.");
    /* No driver for CoreSight or SPE puts trace in samples, so nothing says what form it has. */
    if (event->sample_type & SAMPLE_AUX && !recording->has_foreign_trace)
        problem_add(
            problems, CAUSE_FOREIGN_TRACE, .subject = "aux-sample",
            .message =
                "The samples carry pieces of trace, from `perf record --aux-sample`. The samples "
                "were counted, but that trace was not decoded.",
            .remedy = "For the trace before a moment, take a snapshot instead: `perf record -S`.");
}

void shortfalls_note(struct recording *recording) {
    struct profile *problems = &recording->problems;
    /* Newer versions of perf sum up the lost records once more, as lost samples. */
    uint64_t lost = max_u64(recording->lost_records, recording->lost_samples);
    if (recording->has_foreign_trace)
        problem_add(problems, CAUSE_FOREIGN_TRACE,
                    .message = "The recording holds hardware trace that is neither CoreSight nor "
                               "SPE, such as Intel PT. It was not decoded.",
                    .remedy =
                        "Turn it into samples with `perf inject --itrace`, or read it with perf.");
    if (lost)
        problem_add(problems, CAUSE_LOST_RECORDS, .count = lost,
                    .message =
                        "The kernel dropped records because perf did not empty its buffer in time.",
                    .remedy = "Use a larger buffer, `perf record -m 8M`, or record less often.");
    if (recording->throttles.count)
        problem_add(problems, CAUSE_THROTTLED, .count = recording->throttles.count,
                    .message = intern_format(
                        "The kernel throttled sampling, for up to %.0f ms in all. The code that "
                        "ran meanwhile has too few samples, and totals are too low.",
                        ceil((double)recording->throttles.nanoseconds / 1e6)),
                    .remedy = "Sample less often, as with `perf record -F 999`, or raise "
                              "kernel.perf_event_max_sample_rate with sysctl.");
    if (recording->aux.is_snapshot)
        problem_add(
            problems, CAUSE_PERF_SNAPSHOT,
            .message =
                "This is a snapshot recording: it holds only what ran just before each snapshot.",
            .remedy = "Leave out the snapshot option, `perf record -S`, to see the whole run.");
    vec_each (event, &recording->file.events.all)
        note_event(recording, event);
}

bool shortfalls_explain_nothing(const struct recording *recording, struct error *error) {
    const struct perf_file *file = &recording->file;
    const char *name = file->input->name;
    if (recording->coresight.unreadable)
        return fail(error, "%s: the CoreSight header %s; copy the file again, or upgrade Tracemill",
                    name, recording->coresight.unreadable);
    if (file->is_unfinished)
        return fail(error,
                    "%s: the recorder died before it wrote any trace or samples; stop `perf "
                    "record` with Ctrl-C or SIGTERM and wait for it to exit",
                    name);
    if (file->is_cut)
        return fail(error, "%s: cut short at %zu bytes, before any trace; copy the file again",
                    name, file->input->content.size);
    profile_each (problem, &recording->problems, problem)
        if (problem->cause == CAUSE_DAMAGED_RECORD || problem->cause == CAUSE_UNPACKS_TOO_LARGE)
            return fail(error, "%s No trace comes before it. %s", problem->message,
                        problem->remedy);
    if (file->features.simpleperf.has_branch_lists)
        return fail(error,
                    "%s: simpleperf turned the trace into branch lists on the device, and those "
                    "are not read; record without --decode-etm",
                    name);
    uint64_t announced = 0;
    vec_each (span, &recording->aux.spans)
        announced += span->flags & AUX_OVERWRITE ? 0 : span->size;
    if (announced && !recording->aux.buffers.count)
        return fail(
            error,
            "%s: the kernel announced %" PRIu64
            " bytes of trace, but the trace data is missing from the file; record again with a "
            "larger buffer (simpleperf --user-buffer-size), and let the recorder finish",
            name, announced);
    if (recording->has_foreign_trace)
        return fail(error,
                    "%s: holds only hardware trace that is neither CoreSight nor SPE, such as "
                    "Intel PT; turn it into samples with `perf inject --itrace`",
                    name);
    if (recording->spe.is_present)
        return fail(error,
                    "%s: SPE was set up, but the file holds no samples; run the program for "
                    "longer, or lower the period (-c)",
                    name);
    if (recording->coresight.is_present)
        return fail(
            error,
            "%s: CoreSight was set up, but the file holds no trace; check that the program ran on "
            "a CPU with a path to the sink, and in snapshot mode that a snapshot was taken",
            name);
    struct text events = {0};
    bool could_sample = false;
    vec_each (event, &file->events.all) {
        text_format(&events, "%s%s", events.size ? ", " : "", perf_event_name(event));
        could_sample |= !perf_event_is_dummy(event);
    }
    error_format(
        error, "%s: holds no trace or samples (its events: %.400s); %s", name,
        events.size ? text_string(&events) : "none",
        could_sample
            ? "no event fired: the run may be too short for the period (-c) or frequency (-F), or "
              "a virtual machine may lack the counters, where -e cpu-clock works"
            : "record with `perf record -e cs_etm//u -- PROGRAM`, or with -e arm_spe// or -g");
    text_free(&events);
    return false;
}
