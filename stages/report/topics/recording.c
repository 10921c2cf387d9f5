/* What was recorded: the files, their events, and the size of the trace. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/html/report.h"
#include "stages/report/model/facts.h"

enum { RECORDINGS_NAMED = 2, RECORDINGS_IN_TEXT = 5 }; /* on the first screen, and in summary.txt */

static void describe_recording(const struct profile *profile,
                               const struct recording_record *recording, cJSON *item) {
    view_text(item, "name", recording->name);
    view_text(item, "id", recording->id);
    view_number(item, "bytes", recording->size);
    view_text(item, "command", recording->command);
    view_text(item, "recorder", recording->recorder);
    view_text(item, "mode", recording->mode);
    view_text(item, "host", recording->host);
    view_text(item, "os_release", recording->os_release);
    view_text(item, "architecture", recording->architecture);
    view_text(item, "cpu_id", recording->cpu_id);
    view_number(item, "cpus", recording->cpus);
    cJSON *names = view_array(item, "events");
    struct event_slice events = profile_match(profile, event, 1, recording->id);
    slice_each (event, events)
        if (event->source != SOURCE_SIDE_BAND)
            view_text(names, NULL, event->name);
}

static void describe_trace(struct report *report) {
    const struct profile *profile = report->profile;
    cJSON *trace = view_shared_object(report->summary, "trace");
    view_number(trace, "bytes", profile_counter(profile, "trace.bytes"));
    view_number(trace, "fragments", profile_counter(profile, "trace.fragments"));
    view_number(trace, "instructions", profile_counter(profile, "trace.instructions"));
    view_number(trace, "gaps", profile_counter(profile, "trace.gaps"));
    cJSON *exceptions = view_object(trace, "exceptions"),
          *list = view_array(report->view, "exception_list");
    const char *prefix = "trace.exceptions.";
    profile_each (counter, profile, counter) {
        if (!string_starts_with(counter->name, prefix))
            continue;
        cJSON *item = view_object(list, NULL),
              *name = view_text(item, "name", counter->name + strlen(prefix));
        if (name)
            view_alias(exceptions, name->valuestring, view_number(item, "count", counter->value));
    }
    uint64_t fast = profile_counter(profile, "trace.engine.fast"),
             opencsd = profile_counter(profile, "trace.engine.opencsd");
    view_text(trace, "engine",
              fast && opencsd ? "fast and opencsd"
              : fast          ? "fast"
              : opencsd       ? "opencsd"
                              : NULL);
    cJSON *fragments = view_object(trace, "fragments_by_engine");
    view_number(fragments, "fast", fast);
    view_number(fragments, "opencsd", opencsd);
}

/* Nearly every recording is called perf.data, so the program makes the better title. */
static const char *choose_title(const struct report *report) {
    const char *program = NULL;
    bool has_kernel = false;
    vec_each (item, &report->catalog.ranked_images) {
        if (!(*item)->coverage->in_scope || (*item)->weight == 0)
            continue;
        if (((const struct image_subject *)*item)->record->is_kernel)
            has_kernel |= !program;
        else if (!program)
            program = path_basename((*item)->name);
    }
    if (has_kernel)
        return program ? intern_format("%s and the kernel", program) : "the kernel";
    const struct recording_record *first = profile_all(report->profile, recording).items;
    return program ? program : first ? path_basename(first->name) : "Report";
}

static bool describe(struct report *report) {
    cJSON *recordings = view_array(report->summary, "recordings");
    struct recording_slice all = profile_all(report->profile, recording);
    slice_each (recording, all)
        describe_recording(report->profile, recording, view_object(recordings, NULL));
    view_flag(report->view, "has_many_recordings", all.count > RECORDINGS_NAMED);
    view_number(report->view, "other_recordings", all.count - min_u64(all.count, 1));
    view_number(report->view, "recordings_not_in_text",
                all.count - min_u64(all.count, RECORDINGS_IN_TEXT));
    view_text(report->view, "report_title", choose_title(report));
    if (facts_have_trace(report->profile))
        describe_trace(report);
    return true;
}

const struct topic recording_topic = {"recording", .describe = describe};
