/* tracemill-report: a profile in; a report folder or one export format out. */
#include "pipeline/base/heap.h"
#include "pipeline/base/output_file.h"
#include "pipeline/cli/option_use.h"
#include "pipeline/cli/stage.h"
#include "stages/report/exports/exports.h"
#include "stages/report/model/warnings.h"
#include "stages/report/write.h"

#include <errno.h>
#include <signal.h>

struct intake {
    struct profile profile;
    struct text stream;          /* the input's own bytes, where a report folder can store them */
    const struct format *format; /* NULL for a report folder, as is `exporter` */
    const struct exporter *exporter;
    struct exporting exporting;
    size_t parts;
    bool has_streamed;
    bool recording_has_sums, recording_has_streamed;
    bool has_begun; /* the exporter's `begin` has seen the profile as it is now */
    bool holds_used_code;
    bool drops_source;
};

static bool lacks_order(const struct intake *intake, struct error *error) {
    return fail(error,
                "a stored profile holds sums, not records in order; give `%s` the recording itself",
                format_command(intake->format));
}

static bool end_recording(struct intake *intake, struct error *error) {
    bool is_whole = intake->recording_has_streamed || !intake->recording_has_sums;
    intake->recording_has_sums = intake->recording_has_streamed = false;
    return is_whole || lacks_order(intake, error);
}

static bool accept_part(struct intake *intake, const struct part_record *part,
                        struct error *error) {
    const struct format *format = intake->format;
    if (format && format->is_streamed && part->stage >= STAGE_AGGREGATE)
        return lacks_order(intake, error);
    if (format && !format->needs_symbols)
        return stage_accepts(STAGE_SYMBOLIZE, part, error);
    if (format && format->is_streamed)
        return stage_accepts(STAGE_AGGREGATE, part, error);
    /* Coverage figures do not add up, so merging is left to the stage that works them out. */
    if (intake->parts++)
        return fail(error,
                    "the input holds several profiles; pass them through tracemill-aggregate "
                    "first, or give them to `tracemill report`");
    return stage_accepts(STAGE_REPORT, part, error);
}

/* Two boots of one kernel patch it differently, so one's code must not stand for the other's. */
static void drop_used_code(struct intake *intake) {
    static const enum record_type types[] = {RECORD_FUNCTION, RECORD_ROW,   RECORD_INLINED,
                                             RECORD_SOURCE,   RECORD_PATCH, RECORD_SPE_TOUCH};
    for (size_t i = 0; intake->holds_used_code && i < COUNT_OF(types); i++)
        profile_clear_type(&intake->profile, types[i]);
    intake->holds_used_code = intake->has_begun = false;
}

static bool stream_record(struct intake *intake, const struct record *record) {
    const struct exporter *exporter = intake->exporter;
    if (record->type == exporter->streamed) {
        intake->has_streamed = intake->recording_has_streamed = true;
        if (exporter->begin && !intake->has_begun) {
            profile_merge(&intake->profile);
            exporter->begin(&intake->exporting);
            intake->holds_used_code = intake->has_begun = true;
        }
    }
    exporter->stream(&intake->exporting, record);
    return sink_drain(intake->exporting.out) && !intake->exporting.has_enough;
}

static bool is_skipped(const struct intake *intake, enum record_type type) {
    return intake->exporter && intake->exporter->skips &&
           intake->exporter->skips(intake->exporting.options, type);
}

static bool skip_section(void *context, const struct stream_section *section) {
    return !(section->flags & SECTION_STRINGS) && record_layout(section->type) &&
           is_skipped(context, (enum record_type)section->type);
}

/* The facts that decode makes of the records that the exporter takes in order. */
static enum record_type sums_of(const struct exporter *exporter) {
    return exporter->streamed == RECORD_SPE_SAMPLE ? RECORD_SPE_INSTRUCTION
           : exporter->streamed == RECORD_FLOW     ? RECORD_RANGE
                                                   : RECORD_TYPE_LIMIT;
}

static bool take_record(void *context, const struct record *record, struct error *error) {
    struct intake *intake = context;
    if (record->type == RECORD_PART) {
        drop_used_code(intake);
        return accept_part(intake, &record->as.part, error);
    }
    if (record->type == RECORD_RECORDING && !end_recording(intake, error))
        return false;
    if (is_skipped(intake, record->type))
        return true;
    intake->recording_has_sums |= intake->exporter && record->type == sums_of(intake->exporter);
    if (record_layout(record->type)->class == CLASS_PASSING)
        return !intake->exporter || !intake->exporter->stream || stream_record(intake, record);
    if (!intake->drops_source || !record_is_text(record->type))
        profile_put_interned(&intake->profile, record->type, &record->as);
    intake->has_begun = false;
    return true;
}

static bool read_profile(struct intake *intake, const struct options *options,
                         struct error *error) {
    struct stream_reading reading = {take_record, intake, skip_section};
    reading.copy = intake->exporter || intake->drops_source ? NULL : &intake->stream;
    if (!stage_read(options, reading, error) || !end_recording(intake, error))
        return false;
    struct profile *profile = &intake->profile;
    profile_merge(profile);
    if (!intake->has_streamed && !facts_check_selection(profile, error))
        return false;
    if (intake->has_streamed || facts_are_usable(profile) ||
        (intake->exporter && intake->exporter->describes_input))
        return true;
    const struct recording_record *recording = profile_all(profile, recording).items;
    if (facts_have_problem(profile, SEVERITY_LOSS)) {
        struct problem_list problems = facts_problems(profile);
        error_format(error, "%s: nothing could be decoded. %s %s",
                     recording ? recording->name : "the input", problems.items->message,
                     problems.items->remedy);
        vec_free(&problems);
        return false;
    }
    return fail(
        error, "%s: holds no trace or samples%s; record with `perf record -e cs_etm//u -- PROGRAM`",
        recording ? recording->name : "the input",
        facts_have_problem(profile, SEVERITY_ON_PURPOSE) ? " in the part that was chosen" : "");
}

static enum exit_code judge(const struct profile *profile, const struct options *options) {
    return options->strict && facts_have_problem(profile, SEVERITY_LOSS) ? EXIT_INCONCLUSIVE
                                                                         : EXIT_OK;
}

static bool fill_export(struct intake *intake, const struct options *options, struct error *error) {
    const struct exporter *exporter = intake->exporter;
    if (exporter->header)
        text_add(&intake->exporting.out->text, exporter->header);
    if (!read_profile(intake, options, error))
        return intake->exporting.has_enough && sink_flush(intake->exporting.out);
    if (sums_of(exporter) != RECORD_TYPE_LIMIT && !intake->has_streamed) {
        const struct recording_record *recording = profile_all(&intake->profile, recording).items;
        bool is_spe = exporter->streamed == RECORD_SPE_SAMPLE;
        return fail(error, "%s: holds no %s, which `%s` needs; record with `perf record -e %s`",
                    recording ? recording->name : "the input",
                    is_spe ? "SPE samples" : "instruction trace", format_command(intake->format),
                    is_spe ? "arm_spe//" : "cs_etm//u");
    }
    return (!exporter->finish || exporter->finish(&intake->exporting, error)) &&
           sink_flush(intake->exporting.out);
}

static enum exit_code write_export(struct intake *intake, const struct options *options,
                                   struct error *error) {
    intake->format = format_find(options->export_format);
    if (!intake->format) {
        error_format(error, "unknown format '%s'; choose one of: %s", options->export_format,
                     format_names());
        return EXIT_USAGE;
    }
    intake->exporter = exporter_of(intake->format);
    if (!options_fit_command(options, 1U << intake->format->id, format_command(intake->format),
                             1 << STAGE_REPORT, error) ||
        (intake->exporter->check && !intake->exporter->check(options, error)))
        return EXIT_USAGE;
    struct output_file file;
    if (!output_file_open(&file, options->output, error))
        return EXIT_FAILED;
    struct sink out = {.descriptor = file.descriptor};
    intake->exporting = (struct exporting){options, &intake->profile, &out};
    bool ok = fill_export(intake, options, error);
    if (intake->exporter->release)
        intake->exporter->release(&intake->exporting);
    intake->exporting.out = NULL;
    text_free(&out.text);
    if (!ok) {
        output_file_discard(&file);
        if (out.failure == EPIPE)
            return EXIT_OK; /* the reader has had enough */
        if (out.failure)
            error_format(error, "%s: cannot write: %s; check the free space", file.name,
                         strerror(out.failure));
        return error->is_misuse ? EXIT_USAGE : EXIT_FAILED;
    }
    if (!output_file_commit(&file, error))
        return EXIT_FAILED;
    if (intake->exporting.has_enough)
        return EXIT_OK;
    if (!options->quiet && !intake->exporter->describes_input)
        warnings_print(&intake->profile, false);
    return judge(&intake->profile, options);
}

static enum exit_code write_folder(struct intake *intake, const struct options *options,
                                   struct error *error) {
    if (!options_fit_command(options, COMMAND_REPORT, "report", 1 << STAGE_REPORT, error))
        return EXIT_USAGE;
    if (!read_profile(intake, options, error))
        return EXIT_FAILED;
    enum exit_code code = report_write(&intake->profile, text_bytes(&intake->stream), options,
                                       judge(&intake->profile, options), error);
    if (code != EXIT_FAILED && code != EXIT_USAGE && !options->quiet)
        warnings_print(&intake->profile, true);
    return code;
}

/* A listing may have stopped before it saw any, and another shard may have it all. */
static bool lacks_trace(const struct intake *intake) {
    return !intake->has_streamed && !profile_all(&intake->profile, shard).count &&
           facts_are_usable(&intake->profile) && !facts_have_trace(&intake->profile);
}

static enum exit_code run(const struct options *options, struct error *error) {
    /* As errors, these let the stage clear up after itself. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct intake intake = {.drops_source = options->no_source};
    enum exit_code code = options->export_format ? write_export(&intake, options, error)
                                                 : write_folder(&intake, options, error);
    if (code != EXIT_FAILED && code != EXIT_USAGE && lacks_trace(&intake)) {
        options_warn_of_no_trace(options);
        if (!options->export_format && profile_all(&intake.profile, scope).count)
            options_warn(
                options,
                "--include and --exclude choose what counts as coverage, and the input holds no "
                "instruction trace; to filter samples, give them to `tracemill query`");
    }
    profile_free(&intake.profile);
    text_free(&intake.stream);
    return code;
}

int main(int argc, char **argv) {
    heap_return_large_blocks();
    return stage_main(STAGE_REPORT, argc, argv, run);
}
