/* tracemill-aggregate: any number of streams in; one profile, with its coverage, out. */
#include "pipeline/base/heap.h"
#include "pipeline/base/parallel.h"
#include "pipeline/cli/stage.h"
#include "stages/aggregate/call_graph/call_graph.h"
#include "stages/aggregate/coverage/coverage.h"
#include "stages/aggregate/coverage/footprints.h"
#include "stages/aggregate/coverage/texts.h"
#include "stages/aggregate/runs/recordings.h"
#include "stages/aggregate/spe/misses.h"
#include "stages/aggregate/trust/shards.h"
#include "stages/aggregate/trust/withdrawal.h"

struct intake {
    struct profile *profile;
    struct footprints footprints;
    struct texts texts;
    struct recordings recordings;
};

static void end_part(struct intake *intake) {
    footprints_end_part(&intake->footprints, intake->profile);
    texts_end_part(&intake->texts, intake->profile);
    recordings_end_part(&intake->recordings, intake->profile);
}

static bool take_record(void *context, const struct record *record, struct error *error) {
    struct intake *intake = context;
    if (record->type == RECORD_PART) {
        end_part(intake);
        /* Exports of bare addresses skip symbolize, so a part need only have been decoded. */
        return stage_accepts(STAGE_SYMBOLIZE, &record->as.part, error);
    }
    footprints_take(&intake->footprints, record);
    if (!texts_take(&intake->texts, record, intake->profile) &&
        !recordings_take(&intake->recordings, record) &&
        record_layout(record->type)->class == CLASS_FACT)
        profile_put_interned(intake->profile, record->type, &record->as);
    return true;
}

struct work {
    struct profile *profile, builds;
    const struct options *options;
    struct writer *out;
};

static void do_half(void *context, size_t index, size_t worker) {
    (void)worker;
    struct work *work = context;
    struct profile *profile = work->profile;
    if (!index) {
        profile_write(&work->builds, work->out);
        return;
    }
    derive_coverage(profile, work->options);
    derive_misses(profile);
    derive_call_graph(profile);
}

/* The next stage reads the builds' facts while the rest is worked out. */
static void derive_and_write(struct profile *profile, const struct options *options,
                             struct writer *out) {
    struct work work = {profile, .options = options, .out = out};
    profile_merge(profile);
    profile_lend_builds(profile, &work.builds);
    if (options->no_source)
        work.builds.arrays[RECORD_SOURCE].count = 0;
    writer_compress(out);
    writer_emit(out, part, STAGE_AGGREGATE, "");
    parallel_for(options->jobs, 2, do_half, &work);
    profile_clear_builds(profile);
    if (options->no_source)
        profile_clear_type(profile, RECORD_OTHER_TEXT);
    profile_merge(profile);
    profile_drain(profile, out);
}

static bool aggregate(const struct options *options, struct writer *out, struct error *error) {
    struct profile profile = {0};
    struct intake intake = {&profile, .recordings.are_repeats = options->repeats};
    bool ok = stage_read(
        options, (struct stream_reading){take_record, &intake, .is_for_merge = true}, error);
    end_part(&intake);
    recordings_finish(&intake.recordings, &profile);
    ok = ok && shards_settle(&profile, error);
    if (ok) {
        withdrawal_settle(&profile);
        recordings_settle(&profile);
        footprints_join(&profile);
        texts_settle(&profile);
        derive_and_write(&profile, options, out);
    }
    profile_free(&profile);
    return ok;
}

static enum exit_code run(const struct options *options, struct error *error) {
    return stage_write_stream(options, aggregate, error);
}

int main(int argc, char **argv) {
    heap_return_large_blocks();
    return stage_main(STAGE_AGGREGATE, argc, argv, run);
}
