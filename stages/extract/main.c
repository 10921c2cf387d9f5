/* tracemill-extract: containers in; threads, maps and fragments out. */
#include "pipeline/cli/stage.h"
#include "stages/extract/perf/recording.h"
#include "stages/extract/snapshot/snapshot.h"

struct extractor {
    const struct options *options;
    struct writer *out;
    struct stream_reading stored; /* inputs that are record streams already */
};

static bool pass_on(void *context, const struct record *record, struct error *error) {
    struct extractor *extractor = context;
    (void)error;
    /* Inside one command a profile goes on to be merged, so what that ignores need not travel. */
    if (record->type == RECORD_PART)
        extractor->stored.is_for_merge =
            extractor->options->by_reference && record->as.part.stage == STAGE_AGGREGATE;
    writer_put_interned(extractor->out, record->type, &record->as);
    return true;
}

static bool pass_section(void *context, const struct stream_section *section) {
    writer_pass_section(((struct extractor *)context)->out, section);
    return true;
}

static bool extract_input(struct extractor *extractor, const char *path, struct error *error) {
    if (snapshot_is_at(path))
        return snapshot_extract(path, extractor->out, error);
    struct input input;
    bool ok = input_open(&input, path, error);
    if (ok && reader_recognizes(input.content))
        ok = stream_reading_take(&extractor->stored, input.descriptor, input.name, error);
    else if (ok)
        ok = recording_extract(&input, extractor->options, extractor->out, error);
    input_close(&input);
    return ok;
}

static bool extract(const struct options *options, struct writer *out, struct error *error) {
    struct extractor extractor = {options, out, {pass_on, &extractor, pass_section}};
    bool ok = true;
    vec_each (path, &options->inputs)
        ok = ok && extract_input(&extractor, *path, error);
    stream_reading_free(&extractor.stored);
    return ok;
}

static enum exit_code run(const struct options *options, struct error *error) {
    return stage_write_stream(options, extract, error);
}

int main(int argc, char **argv) {
    return stage_main(STAGE_EXTRACT, argc, argv, run);
}
