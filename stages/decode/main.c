/* tracemill-decode: fragments in; addresses inside images out. */
#include "pipeline/base/heap.h"
#include "pipeline/cli/stage.h"
#include "stages/decode/part.h"
#include "stages/decode/stored.h"

struct decoder {
    const struct options *options;
    struct writer *out;
    struct part *part; /* NULL while records that are already decoded pass through */

    bool is_in_stored;

    struct words made_with; /* of that stored part */
};

static bool end_part(struct decoder *decoder, struct error *error) {
    const struct options *options = decoder->options;
    if (decoder->part) {
        part_finish(decoder->part, decoder->out);
        stored_write_options(options, decoder->out);
    }
    decoder->part = NULL;
    bool ok = !decoder->is_in_stored || stored_check(options, &decoder->made_with, error);
    decoder->made_with.count = 0;
    return ok;
}

static bool take_record(void *context, const struct record *record, struct error *error) {
    struct decoder *decoder = context;
    if (record->type == RECORD_PART) {
        if (!end_part(decoder, error))
            return false;

        decoder->is_in_stored = record->as.part.stage >= STAGE_DECODE;
        if (!decoder->is_in_stored) {
            decoder->part = part_new(decoder->options, record->as.part.origin);
            return true;
        }
    }
    if (decoder->part)
        return part_take(decoder->part, record, error);
    if (record->type == RECORD_DECODE_OPTION)
        vec_push(&decoder->made_with, record->as.decode_option.text);
    writer_put_interned(decoder->out, record->type, &record->as);
    return true;
}

/* A table that is opened may need the strings of any other. */
static bool pass_section(void *context, const struct stream_section *section) {
    struct decoder *decoder = context;
    if (decoder->part)
        return false;
    writer_pass_section(decoder->out, section);
    return !stored_needs_check(decoder->options) ||
           !(section->flags & SECTION_STRINGS || section->type == RECORD_DECODE_OPTION);
}

static bool decode(const struct options *options, struct writer *out, struct error *error) {
    struct decoder decoder = {options, out};
    bool ok =
        stage_read(options, (struct stream_reading){take_record, &decoder, pass_section}, error) &&
        end_part(&decoder, error);
    if (decoder.part)
        part_finish(decoder.part, NULL);

    vec_free(&decoder.made_with);
    return ok;
}

static enum exit_code run(const struct options *options, struct error *error) {
    return stage_write_stream(options, decode, error);
}

int main(int argc, char **argv) {
    heap_prefer_huge_pages();
    return stage_main(STAGE_DECODE, argc, argv, run);
}
