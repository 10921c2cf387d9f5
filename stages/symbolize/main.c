/* tracemill-symbolize: adds functions, lines, inline chains, code bytes and source text. */
#include "pipeline/cli/stage.h"
#include "pipeline/image/names.h"
#include "stages/symbolize/accesses.h"
#include "stages/symbolize/describe.h"
#include "stages/symbolize/traced.h"

struct symbolizer {
    struct subjects subjects;
    struct writer *out;
    struct accesses accesses;
    struct table used_maps;
    bool has_described;
};

/* An image is described once, in a part of its own, however many recordings ran it. */
static bool describe_all(struct symbolizer *symbolizer, struct error *error) {
    struct subjects *subjects = &symbolizer->subjects;
    if (!subjects_finish(subjects, error))
        return false;
    writer_emit(symbolizer->out, part, STAGE_SYMBOLIZE, "");
    vec_each (part, &subjects->parts)
        traced_write_notice(*part, symbolizer->out);
    vec_each (subject, &subjects->all) {
        describe_image(subjects, *subject, accesses_of(&symbolizer->accesses, (*subject)->identity),
                       symbolizer->out);
        vec_each (part, &(*subject)->parts)
            subjects_release_finder(*part);
    }
    symbolizer->has_described |= subjects->all.count > 0;
    accesses_free(&symbolizer->accesses);
    subjects_free(subjects);
    *subjects = (struct subjects){subjects->options, subjects->cache, subjects->used_maps};
    return true;
}

/* For a function that the decode stage named, because it has no file. */
static void write_demangled(struct function_record function, struct writer *out) {
    function.origin = name_origin(function.name);
    function.name = name_demangle(function.name);
    writer_put(out, RECORD_FUNCTION, &function);
}

static bool take_record(void *context, const struct record *record, struct error *error) {
    struct symbolizer *symbolizer = context;
    if (record->type == RECORD_PART && !stage_accepts(STAGE_SYMBOLIZE, &record->as.part, error))
        return false;
    /* Records in order come after their sums, and the next stage wants names for them at once. */
    bool is_in_order =
        record->type == RECORD_FLOW ||
        (record_is_of_stacks(record->type) && record_layout(record->type)->class == CLASS_PASSING);
    symbolizer->subjects.is_for_listing = is_in_order;
    is_in_order |= record->type == RECORD_SPE_SAMPLE;
    if (is_in_order && symbolizer->subjects.current && !describe_all(symbolizer, error))
        return false;
    subjects_take(&symbolizer->subjects, record);
    if (record->type == RECORD_SPE_INSTRUCTION && symbolizer->subjects.current)
        accesses_take(&symbolizer->accesses, &record->as.spe_instruction);
    if (record->type == RECORD_PART && record->as.part.stage < STAGE_SYMBOLIZE)
        writer_emit(symbolizer->out, part, STAGE_SYMBOLIZE, record->as.part.origin);
    else if (record->type == RECORD_FUNCTION && symbolizer->subjects.current)
        write_demangled(record->as.function, symbolizer->out);
    else if (record->type != RECORD_SPOT &&
             !(record_is_text(record->type) && symbolizer->subjects.options->no_source))
        writer_put_interned(symbolizer->out, record->type, &record->as);
    return true;
}

/* Of a part that is symbolized already, only the images matter here. */
static bool pass_section(void *context, const struct stream_section *section) {
    struct symbolizer *symbolizer = context;
    if (symbolizer->subjects.current || section->type == RECORD_IMAGE ||
        symbolizer->subjects.options->no_source)
        return false;
    writer_pass_section(symbolizer->out, section);
    return true;
}

static void warn_of_idle_maps(const struct symbolizer *symbolizer) {
    const struct options *options = symbolizer->subjects.options;
    /* The objects of --cover have sources of their own. */
    if (!symbolizer->has_described || options->covers.count)
        return;
    vec_each (map, &options->source_maps)
        if (!table_find(&symbolizer->used_maps, table_key(*map), 0))
            options_warn(
                options,
                "--source-map=%s is not used: the debug information names no source file there",
                *map);
}

static bool symbolize(const struct options *options, struct writer *out, struct error *error) {
    uint64_t most_bytes = min_u64(options->cache_size, UINT32_MAX) * 1000000;
    struct cache *cache = options->no_cache ? NULL : cache_open(options->cache_dir, most_bytes);
    struct symbolizer symbolizer = {{options, cache, &symbolizer.used_maps}, out};
    bool ok = stage_read(options, (struct stream_reading){take_record, &symbolizer, pass_section},
                         error) &&
              describe_all(&symbolizer, error);
    if (ok)
        warn_of_idle_maps(&symbolizer);
    table_free(&symbolizer.used_maps);
    accesses_free(&symbolizer.accesses);
    subjects_free(&symbolizer.subjects);
    cache_close(cache);
    return ok;
}

static enum exit_code run(const struct options *options, struct error *error) {
    return stage_write_stream(options, symbolize, error);
}

int main(int argc, char **argv) {
    return stage_main(STAGE_SYMBOLIZE, argc, argv, run);
}
