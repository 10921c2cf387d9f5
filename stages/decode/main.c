/* tracemill-decode: fragments in; addresses inside images out. */
#include "pipeline/base/heap.h"
#include "pipeline/cli/stage.h"
#include "stages/decode/part.h"

struct decoder {
    const struct options *options;
    struct writer *out;
    struct part *part; /* NULL while records that are already decoded pass through */
};

static bool take_record(void *context, const struct record *record, struct error *error) {
    struct decoder *decoder = context;
    if (record->type == RECORD_PART) {
        if (decoder->part)
            part_finish(decoder->part, decoder->out);
        bool is_new = record->as.part.stage < STAGE_DECODE;
        decoder->part = is_new ? part_new(decoder->options, record->as.part.origin) : NULL;
        if (is_new)
            return true;
        if (decoder->options->shard.count > 1)
            return fail(error, "--shard cannot split a profile that is already decoded; give the "
                               "recording itself, or leave out --shard");
    }
    if (decoder->part)
        return part_take(decoder->part, record, error);
    writer_put_interned(decoder->out, record->type, &record->as);
    return true;
}

static bool pass_section(void *context, const struct stream_section *section) {
    struct decoder *decoder = context;
    if (!decoder->part)
        writer_pass_section(decoder->out, section);
    return !decoder->part;
}

static bool decode(const struct options *options, struct writer *out, struct error *error) {
    struct decoder decoder = {options, out};
    bool ok =
        stage_read(options, (struct stream_reading){take_record, &decoder, pass_section}, error);
    if (decoder.part)
        part_finish(decoder.part, ok ? out : NULL);
    return ok;
}

static enum exit_code run(const struct options *options, struct error *error) {
    return stage_write_stream(options, decode, error);
}

int main(int argc, char **argv) {
    heap_prefer_huge_pages();
    return stage_main(STAGE_DECODE, argc, argv, run);
}
