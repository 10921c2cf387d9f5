/* tracemill-symbolize: adds functions, lines, inline chains, code bytes and source text. */
#include "pipeline/stage.h"
#include "stages/symbolize/describe.h"
#include "stages/symbolize/traced.h"

struct symbolizer {
    struct subjects subjects;
    struct writer *out;
};

static bool take_record(void *context, const struct record *record, struct error *error) {
    struct symbolizer *symbolizer = context;
    if (record->type == RECORD_PART && !stage_accepts(STAGE_SYMBOLIZE, &record->as.part, error))
        return false;
    subjects_take(&symbolizer->subjects, record);
    if (record->type == RECORD_PART && record->as.part.stage < STAGE_SYMBOLIZE)
        writer_emit(symbolizer->out, part, STAGE_SYMBOLIZE, record->as.part.origin);
    else
        writer_put_interned(symbolizer->out, record->type, &record->as);
    return true;
}

static bool symbolize(const struct options *options, struct writer *out, struct error *error) {
    struct symbolizer symbolizer = {{options}, out};
    struct subjects *subjects = &symbolizer.subjects;
    bool ok = stage_read_inputs(options, take_record, &symbolizer, error) &&
              subjects_finish(subjects, error);
    if (ok) {
        /* An image is described once, in a last part, however many recordings ran it. */
        writer_emit(out, part, STAGE_SYMBOLIZE, "");
        vec_each (part, &subjects->parts)
            traced_write_notice(*part, out);
        vec_each (subject, &subjects->all)
            describe_image(subjects, *subject, out);
    }
    subjects_free(subjects);
    return ok;
}

static enum exit_code run(const struct options *options, struct error *error) {
    return stage_write_stream(options, symbolize, error);
}

int main(int argc, char **argv) {
    return stage_main(STAGE_SYMBOLIZE, argc, argv, run);
}
