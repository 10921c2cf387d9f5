/* tracemill-extract: containers in; threads, maps and fragments out. */
#include "pipeline/cli/stage.h"
#include "stages/extract/perf/recording.h"
#include "stages/extract/snapshot/snapshot.h"

static bool pass_on(void *out, const struct record *record, struct error *error) {
    (void)error;
    writer_put_interned(out, record->type, &record->as);
    return true;
}

static bool extract_input(const char *path, const struct options *options, struct writer *out,
                          struct error *error) {
    if (snapshot_is_at(path))
        return snapshot_extract(path, out, error);
    struct input input;
    bool ok = input_open(&input, path, error);
    if (ok && reader_recognizes(input.content))
        ok = reader_read(input.descriptor, input.name, pass_on, out, error);
    else if (ok)
        ok = recording_extract(&input, options, out, error);
    input_close(&input);
    return ok;
}

static bool extract(const struct options *options, struct writer *out, struct error *error) {
    vec_each (path, &options->inputs)
        if (!extract_input(*path, options, out, error))
            return false;
    return true;
}

static enum exit_code run(const struct options *options, struct error *error) {
    return stage_write_stream(options, extract, error);
}

int main(int argc, char **argv) {
    return stage_main(STAGE_EXTRACT, argc, argv, run);
}
