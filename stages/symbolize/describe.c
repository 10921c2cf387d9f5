#include "stages/symbolize/describe.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/analysis/scope.h"
#include "pipeline/base/intern.h"
#include "pipeline/image/debug_section.h"
#include "stages/symbolize/cache/description.h"
#include "stages/symbolize/cache_keys.h"
#include "stages/symbolize/definitions.h"
#include "stages/symbolize/folding.h"
#include "stages/symbolize/functions.h"
#include "stages/symbolize/line_records.h"
#include "stages/symbolize/refit.h"
#include "stages/symbolize/traced.h"
#include "stages/symbolize/types/typing.h"
#include "stages/symbolize/unlinked.h"
#include "stages/symbolize/variables.h"

#include <elf.h>

/* Symbols of other sections, such as the unloaded ones that start at 0, may have any value. */
static void add_code_symbols(const struct image *image, struct symbols *symbols) {
    size_t kept = symbols->count;
    image_add_symbols(image, symbols);
    for (size_t i = kept; i < symbols->count; i++) {
        uint16_t index = symbols->items[i].section;
        if (index == SHN_XINDEX ||
            (index < image->sections.count && image->sections.items[index].flags & SHF_EXECINSTR))
            symbols->items[kept++] = symbols->items[i];
    }
    symbols->count = kept;
}

/* Reading all of a system library or a kernel would take far longer than all else. */
static bool wants_every_unit(const struct options *options, const struct image_record *record) {
    return record->is_requested || scope_globs_match(&options->includes, record->path) ||
           !(record->is_kernel || scope_is_system_image(record->path));
}

static void write_notes(const struct image_record *image, const struct code *code,
                        const struct debug_info *debug, struct writer *out) {
    vec_each (producer, &debug->producers)
        writer_emit(out, compiler, image->image, *producer);
    if (debug->damage)
        problem_emit(out, CAUSE_DAMAGED_DEBUG_INFO,
                     intern_format("Some of the debug information could not be read (%s), so lines "
                                   "and inlined functions may be missing.",
                                   debug->damage),
                     "Copy the file again, or build it again with -g.", .image_path = image->path,
                     .subject = image->image);
    if (debug->missing_file)
        problem_emit(out, CAUSE_MISSING_DEBUG_FILE,
                     intern_format("Part of the debug information is in other files that are "
                                   "missing, damaged or of another build, such as %s, so inlined "
                                   "functions may be missing.",
                                   debug->missing_file),
                     "Put the .dwo files, the .dwp or the shared file of dwz beside the image or "
                     "under --symfs.",
                     .image_path = image->path, .subject = image->image);
    if (!code->is_a64)
        problem_emit(out, CAUSE_NOT_A64,
                     "The image is not A64 code, so it has no instruction or branch coverage.",
                     "Use its line and function coverage.", .image_path = image->path);
}

static enum extent extent_of(const struct subjects *subjects, const struct subject *subject) {
    bool has_coverage = subject->record.is_requested;
    vec_each (part, &subject->parts)
        has_coverage |= (*part)->has_trace;
    return subjects->is_for_listing ? EXTENT_ALL_NAMES : has_coverage ? EXTENT_ALL : EXTENT_TOUCHED;
}

/* The work on one image. */
struct description {
    const struct subject *subject;
    struct subject_files files;
    const struct address_set *accesses;
    enum extent extent;
    bool reads_every_unit;
    enum instruction_set unnamed_set;
    struct sources sources;
    struct description_entry entry;
    struct symbols symbols;
    struct code code;
    struct data_objects objects;

    struct address_set filter_edges, touched_functions;
};

static bool is_a64(const struct description *work) {
    return work->files.code->machine == EM_AARCH64 && work->unnamed_set == SET_A64;
}

/* Writes the records that need no DWARF, and are in no table. */
static struct tiling start_tiling(struct description *work, struct writer *out) {
    const struct subject *subject = work->subject;
    struct subject_files files = work->files;
    add_code_symbols(files.code, &work->symbols);
    if (files.debug && files.debug != files.code)
        add_code_symbols(files.debug, &work->symbols);
    code_read(&work->code, files.code, &work->symbols, is_a64(work));
    traced_write(subject, files.code, &work->code, &work->symbols, &work->filter_edges, out);
    if (subject->touched_data.count || work->accesses->count)
        work->objects = data_objects_of(files.code, files.debug);
    variables_write(subject, &work->objects, out);
    return (struct tiling){.identity = subject->identity,
                           .code = &work->code,
                           .touched = &subject->touched,
                           .filter_edges = &work->filter_edges,
                           .image = files.code,
                           .unnamed_set = work->unnamed_set,
                           .extent = work->extent,
                           .touched_functions = &work->touched_functions,
                           .bare_functions = &work->entry.bare_functions};
}

static enum image_detail detail_of(const struct anchors *anchors, const struct debug_info *debug,
                                   enum extent extent) {
    if (debug->rows.count)
        return (debug->skipped_units && extent == EXTENT_ALL) || debug->damage ? DETAIL_SOME_LINES
                                                                               : DETAIL_LINES;
    vec_each (anchor, anchors)
        if (anchor->role != ROLE_STUB)
            return DETAIL_SYMBOLS;
    return DETAIL_ADDRESSES;
}

/* Writes the types of the accesses too, which are the recording's and so come before any table. */
static void read_dwarf(struct description *work, struct debug_request request,
                       struct debug_info *debug, struct writer *out) {
    struct subject_files files = work->files;
    if (!files.debug || !image_has_dwarf(files.debug))
        return;
    struct typing typing = {work->subject->identity,
                            work->accesses,
                            files.code,
                            &work->code,
                            &work->objects,
                            work->subject->record.is_kernel,
                            &work->symbols,
                            &work->subject->touched};
    request.code = &work->code;
    request.location = files.code->location;
    request.recorded_path = work->subject->record.path;
    request.typing = work->accesses->count && is_a64(work) ? &typing : NULL;
    if (request.typing)
        typing_start(&typing);
    debug_info_read(debug, files.debug, &request);
    if (request.typing)
        typing_finish(&typing, out);
}

/* Where the cache has all else. */
static void write_types_alone(struct description *work, struct writer *out) {
    struct sources unused = {work->sources.options};
    struct debug_info debug = {0};
    if (work->accesses->count)
        read_dwarf(
            work,
            (struct debug_request){.sources = &unused, &work->subject->touched, &(struct words){0}},
            &debug, out);
    debug_info_free(&debug);
    sources_free(&unused);
}

/* refit.c relies on the order: the functions first and the inlined copies last, each on their own.
 */
static void describe_code(struct description *work, struct writer *out) {
    const struct subject *subject = work->subject;
    struct subject_files files = work->files;
    struct sources *sources = &work->sources;
    const struct options *options = sources->options;
    bool wants_all = work->extent == EXTENT_ALL;
    struct debug_info debug = {0};
    struct anchors anchors = {0};
    struct demangler demangler = {0};
    struct tiling tiling = start_tiling(work, out);

    read_dwarf(work,
               (struct debug_request){.sources = sources,
                                      work->reads_every_unit ? NULL : &subject->touched,
                                      &options->includes,
                                      wants_all},
               &debug, out);

    anchors_find(&anchors, files.code, &work->code, &work->symbols, &debug);
    if (wants_all) {
        folding_find(&anchors, &work->symbols, &debug);
        definitions_settle(&debug, sources);
    }
    if (work->extent != EXTENT_TOUCHED) {
        vec_each (anchor, &anchors)
            demangler_want(&demangler, anchor->declared.name);
        demangler_run(&demangler, options->jobs);
    }

    tiling.anchors = &anchors;
    tiling.debug = &debug;
    tiling.demangler = &demangler;
    functions_write(&tiling, out);
    address_set_join(&work->touched_functions);
    struct line_records lines = {subject->identity,        &debug,   sources, &demangler,
                                 &work->touched_functions, wants_all};
    line_records_write_rows(&lines, out);
    sources_find(sources);
    definitions_write(subject->identity, &debug, sources, out);
    write_notes(&subject->record, &work->code, &debug, out);
    writer_start_afresh(out);
    line_records_write_inlined(&lines, out);

    work->entry.detail = detail_of(&anchors, &debug, work->extent);
    vec_free(&anchors);
    demangler_free(&demangler);
    debug_info_free(&debug);
}

static void describe_or_replay(struct description *work, struct writer *out) {
    struct description_entry *entry = &work->entry;
    enum entry_fit fit = description_open(entry, &work->sources);
    if (fit == ENTRY_FITS) {
        description_replay(entry, out);
    } else if (fit == ENTRY_OF_OTHER_RECORDING) {
        struct tiling tiling = start_tiling(work, out);
        write_types_alone(work, out);
        refit_write(entry, &tiling, &work->sources, out);
        writer_start_afresh(out);
    } else {
        description_begin(entry, out);
        describe_code(work, out);
        /* With no functions, nothing would part the recording's records from the build's. */
        description_end(entry, &work->sources,
                        work->code.parts.count && !work->sources.awaits_debug_file, out);
    }
}

static enum image_detail describe_files(const struct subjects *subjects,
                                        const struct subject *subject, struct subject_files files,
                                        const struct address_set *accesses, struct writer *out) {
    const struct image_record *record = &subject->record;
    struct description work = {subject, files, accesses, extent_of(subjects, subject)};
    work.reads_every_unit =
        work.extent == EXTENT_ALL && wants_every_unit(subjects->options, record);
    work.unnamed_set = files.code->machine == EM_ARM || files.code->is_raw
                           ? (enum instruction_set)min_u64(record->ran_as_32_bit, SET_T32)
                           : SET_A64;
    work.sources = (struct sources){subjects->options,
                                    record->is_kernel || scope_is_system_image(record->path),
                                    files.code->build_id, subjects->used_maps};
    struct image_keys keys = keys_of(subjects, subject, accesses, files.code, files.debug);
    /* The entry of a whole build serves any recording, which then needs no sections. */
    bool is_whole = keys.cache && work.reads_every_unit && is_a64(&work);
    work.entry = (struct description_entry){keys.cache, is_whole ? keys.build : keys.recording,
                                            keys.recording, keys.places};
    cache_key_add_number(&work.entry.key, writer_compresses(out));

    debug_sections_use_cache(subjects->cache, !is_whole);
    describe_or_replay(&work, out);
    debug_sections_use_cache(NULL, false);
    sources_write(&work.sources, record->path, out);
    sources_free(&work.sources);
    text_free(&work.entry.bare_functions);
    vec_free(&work.filter_edges);
    vec_free(&work.touched_functions);
    code_free(&work.code);
    vec_free(&work.objects);
    vec_free(&work.symbols);
    return work.entry.detail;
}

void describe_image(const struct subjects *subjects, const struct subject *subject,
                    const struct address_set *accesses, struct writer *out) {
    struct image_record record = subject->record;
    if (subject->objects) {
        unlinked_describe(subject->objects, record, subjects->options, out);
        return;
    }
    struct subject_files files = subjects_find_files(subjects, subject, out);
    if (subject->parts.count && !files.code) {
        problem_emit(out, CAUSE_FILE_GONE,
                     "The file that the trace was decoded with is no longer at hand, so it has no "
                     "names and no coverage.",
                     "Give tracemill-symbolize the same --symfs, --archive and --buildid-dir as "
                     "tracemill-decode.",
                     .image_path = record.path);
        return;
    }
    if (subject->parts.count)
        record.detail = describe_files(subjects, subject, files, accesses, out);
    if (subject->parts.count || subject->owned)
        writer_put(out, RECORD_IMAGE, &record);
}
