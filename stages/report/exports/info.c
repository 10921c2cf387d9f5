/* `tracemill info`: what a recording holds, the images it needs, and where they were found. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/exports/exports.h"
#include "stages/report/model/warnings.h"

#include <inttypes.h>

static void write_text(struct text *out, const char *label, const char *value) {
    if (!*value)
        return;
    text_format(out, "  %-12s", label);
    text_add_printable(out, value);
    text_add_char(out, '\n');
}

static void write_number(struct text *out, const char *label, uint64_t value) {
    if (!value)
        return;
    text_format(out, "  %-12s", label);
    text_add_grouped(out, value);
    text_add_char(out, '\n');
}

static void write_recordings(struct text *out, const struct profile *profile) {
    profile_each (recording, profile, recording) {
        text_add_printable(out, intern_format("Recording %s", recording->name));
        text_add_char(out, '\n');
        write_number(out, "bytes", recording->size);
        write_text(out, "command", recording->command);
        write_text(out, "recorder", recording->recorder);
        write_text(out, "mode", recording->mode);
        write_text(out, "host", recording->host);
        write_text(out, "kernel", recording->os_release);
        write_text(out, "machine", recording->architecture);
        write_text(out, "CPU ID", recording->cpu_id);
        write_number(out, "CPUs", recording->cpus);
        struct event_slice events = profile_match(profile, event, 1, recording->id);
        slice_each (event, events)
            write_text(out, "event", event->name);
        text_add_char(out, '\n');
    }
}

static void write_contents(struct text *out, const struct profile *profile) {
    static const struct {
        const char *label, *counter, *unit, *command;
    } kinds[] = {
        {"trace", "trace.bytes", "byte", "-e cs_etm//u"},
        {"SPE", "spe.bytes", "byte", "-e arm_spe//"},
        {"samples", "samples", "sample", "-g"},
    };
    text_add(out, "Holds\n");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint64_t count = profile_counter(profile, kinds[i].counter);
        write_text(out, kinds[i].label,
                   count ? wording_count(count, kinds[i].unit)
                         : intern_format("none; to record some: perf record %s -- PROGRAM",
                                         kinds[i].command));
    }
    text_add_char(out, '\n');
}

static void write_images(struct text *out, const struct profile *profile) {
    struct image_list images = facts_images_by_path(profile);
    size_t found = 0;
    vec_each (image, &images)
        found += (*image)->status >= IMAGE_UNVERIFIED;
    text_format(out, "Images: %zu of %zu found\n", found, images.count);
    vec_each (item, &images) {
        const struct image_record *image = *item;
        write_text(out, facts_status_name(image), image->path);
        if (*image->build_id)
            write_text(out, "", intern_format("build ID %s", image->build_id));
        if (*image->found_at)
            write_text(out, "", intern_format("found at %s", image->found_at));
        if (image->status != IMAGE_VERIFIED)
            write_text(out, "", facts_status_meaning(image));
    }
    if (found < images.count)
        text_add(out, "Supply the rest with --symfs DIR, or run `perf archive` where the recording "
                      "was made.\n");
    vec_free(&images);
}

static bool write_info(struct exporting *exporting, struct error *error) {
    (void)error;
    const struct profile *profile = exporting->profile;
    struct text *out = &exporting->out->text;
    write_recordings(out, profile);
    write_contents(out, profile);
    write_images(out, profile);
    struct warnings problems = warnings_in_order(profile);
    if (problems.count)
        text_add(out, "\nProblems\n");
    vec_each (problem, &problems) {
        text_add(out, "  ");
        warnings_describe(problem, out);
        text_add_char(out, '\n');
    }
    vec_free(&problems);
    return true;
}

const struct exporter info_exporter = {.finish = write_info, .describes_input = true};
