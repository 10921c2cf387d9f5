/* tracemill-extract: containers in; threads, maps and fragments out. */
#include "pipeline/cli/stage.h"
#include "pipeline/stream/run_name.h"
#include "stages/extract/inputs/list.h"
#include "stages/extract/inputs/members.h"
#include "stages/extract/perf/recording.h"
#include "stages/extract/snapshot/snapshot.h"

/* Such as a compressed recording in a tar file in a zip file. */
enum { MOST_NESTED = 3 };

struct extractor {
    const struct options *options;
    struct writer *out;
    struct stream_reading stored; /* inputs that are record streams already */
    struct run_namer namer;
};

static bool pass_on(void *context, const struct record *record, struct error *error) {
    struct extractor *extractor = context;
    (void)error;
    /* Inside one command a profile goes on to be merged, so what that ignores need not travel. */
    if (record->type == RECORD_PART)
        extractor->stored.is_for_merge =
            extractor->options->by_reference && record->as.part.stage == STAGE_AGGREGATE;
    struct record renamed = *record;
    if (record->type == RECORD_RECORDING && extractor->namer.is_named) {
        renamed.as.recording.run = extractor->namer.run;
        renamed.as.recording.is_named = true;
    }
    writer_put_interned(extractor->out, record->type, &renamed.as);
    return true;
}

static bool pass_section(void *context, const struct stream_section *section) {
    struct extractor *extractor = context;
    if (!extractor->namer.is_named)
        writer_pass_section(extractor->out, section);
    return !extractor->namer.is_named;
}

static bool extract_content(void *context, struct input *input, const char *member,
                            struct error *error) {
    struct extractor *extractor = context;
    if (member && !extractor->namer.is_named)
        extractor->namer.run = run_name_of(member);
    input->namer = &extractor->namer;
    if (reader_recognizes(input->content))
        return stream_reading_take(&extractor->stored, input->descriptor, input->name, error);
    bool is_packed = false;
    if (!bytes_start_with(input->content, "PERFILE2", 8) && input->depth < MOST_NESTED &&
        !members_read(input, &is_packed, extract_content, extractor, error))
        return false;
    return is_packed || recording_extract(input, extractor->options, extractor->out, error);
}

static bool extract_input(struct extractor *extractor, const struct listed_input *listed,
                          struct error *error) {
    extractor->namer.run = listed->run;
    extractor->namer.is_named = listed->is_named;
    if (snapshot_is_at(listed->path))
        return snapshot_extract(listed->path, &extractor->namer, extractor->out, error);
    struct input input;
    bool ok =
        input_open(&input, listed->path, error) && extract_content(extractor, &input, NULL, error);
    input_close(&input);
    return ok;
}

static bool extract(const struct options *options, struct writer *out, struct error *error) {
    struct extractor extractor = {options, out, {pass_on, &extractor, pass_section}};
    struct input_list inputs = {0};
    bool ok = input_list_make(&inputs, options, error);
    vec_each (input, &inputs)
        ok = ok && extract_input(&extractor, input, error);
    vec_free(&inputs);
    table_free(&extractor.namer.runs);
    stream_reading_free(&extractor.stored);
    return ok;
}

static enum exit_code run(const struct options *options, struct error *error) {
    return stage_write_stream(options, extract, error);
}

int main(int argc, char **argv) {
    return stage_main(STAGE_EXTRACT, argc, argv, run);
}
