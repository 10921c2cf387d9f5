#include "stages/extract/perf/shortfalls.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/text.h"
#include "stages/extract/format/format.h"

#include <inttypes.h>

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
                    .remedy = "Give perf a larger buffer (-m 8M), or record less often.");
    if (recording->aux.is_snapshot)
        problem_add(
            problems, CAUSE_PERF_SNAPSHOT,
            .message =
                "This is a snapshot recording: it holds only what ran just before each snapshot.",
            .remedy = "Record without -S to see the whole run.");
    vec_each (event, &recording->file.events.all)
        if (recording_source_of(recording, event) == SOURCE_ETM && coresight_is_strobed(event))
            problem_add(
                problems, CAUSE_STROBING,
                .message =
                    "A CoreSight configuration was in force; strobing traces only short windows.",
                .remedy = "Record with plain cs_etm// to see the whole run.");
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
    vec_each (event, &file->events.all)
        text_format(&events, "%s%s", events.size ? ", " : "", perf_event_name(event));
    error_format(error,
                 "%s: holds no trace or samples (its events: %.400s); record with `perf record -e "
                 "cs_etm//u -- PROGRAM`, or with -e arm_spe// or -g",
                 name, events.size ? text_string(&events) : "none");
    text_free(&events);
    return false;
}
