#include "stages/symbolize/describe.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/analysis/scope.h"
#include "pipeline/base/intern.h"
#include "stages/symbolize/cache/description.h"
#include "stages/symbolize/cache_keys.h"
#include "stages/symbolize/definitions.h"
#include "stages/symbolize/folding.h"
#include "stages/symbolize/functions.h"
#include "stages/symbolize/line_records.h"
#include "stages/symbolize/traced.h"
#include "stages/symbolize/unlinked.h"
#include "stages/symbolize/variables.h"

#include <elf.h>

/* Code comes from what ran; names and lines from whichever file has them. */
struct image_files {
    const struct image *code, *debug;
};

static struct image_files find_files(const struct subjects *subjects,
                                     const struct subject *subject) {
    struct image_files files = {subject->owned};
    vec_each (part, &subject->parts) {
        struct finder *finder = subjects_finder(subjects, *part);
        const struct image *known = files.code;
        vec_each (record, &(*part)->images) {
            if (files.code || record->image != subject->identity)
                continue;
            struct finding finding = finder_find(finder, record->path, record->build_id);
            if (finding.identity == subject->identity)
                files.code = finding.image;
        }
        if (files.code)
            files.debug = image_has_dwarf(files.code)
                              ? files.code
                              : finder_find_debug(finder, subject->record.path, files.code);
        if (files.debug)
            break;
        if (files.code == known)
            subjects_release_finder(*part);
    }
    return files;
}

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

static enum image_detail describe_code(const struct subjects *subjects,
                                       const struct subject *subject, struct image_files files,
                                       struct sources *sources, struct writer *out) {
    const struct options *options = subjects->options;
    enum extent extent = extent_of(subjects, subject);
    struct symbols symbols = {0};
    struct code code;
    struct debug_info debug = {0};
    struct anchors anchors = {0};
    struct demangler demangler = {0};
    struct address_set filter_edges = {0}, touched_functions = {0};

    add_code_symbols(files.code, &symbols);
    if (files.debug && files.debug != files.code)
        add_code_symbols(files.debug, &symbols);
    enum instruction_set unnamed_set =
        files.code->machine == EM_ARM || files.code->is_raw
            ? (enum instruction_set)min_u64(subject->record.ran_as_32_bit, SET_T32)
            : SET_A64;
    code_read(&code, files.code, &symbols,
              files.code->machine == EM_AARCH64 && unnamed_set == SET_A64);
    if (files.debug && image_has_dwarf(files.debug))
        debug_info_read(&debug, files.debug,
                        &(struct debug_request){&code, sources,
                                                extent == EXTENT_ALL &&
                                                        wants_every_unit(options, &subject->record)
                                                    ? NULL
                                                    : &subject->touched,
                                                &options->includes, extent == EXTENT_ALL,
                                                files.code->location, subject->record.path});
    anchors_find(&anchors, files.code, &code, &symbols, &debug);
    if (extent == EXTENT_ALL) {
        folding_find(&anchors, &symbols, &debug);
        definitions_settle(&debug, sources);
    }

    if (extent != EXTENT_TOUCHED) {
        vec_each (anchor, &anchors)
            demangler_want(&demangler, anchor->declared.name);
        demangler_run(&demangler, options->jobs);
    }

    traced_write(subject, files.code, &code, &symbols, &filter_edges, out);
    functions_write(&(struct tiling){subject->identity, &code, &anchors, &debug, &subject->touched,
                                     &filter_edges, files.code, unnamed_set, extent,
                                     &touched_functions, &demangler},
                    out);
    address_set_join(&touched_functions);
    line_records_write(&(struct line_records){subject->identity, &debug, sources, &demangler,
                                              &touched_functions, extent == EXTENT_ALL},
                       out);
    variables_write(subject, files.code, files.debug, out);
    sources_find(sources);
    definitions_write(subject->identity, &debug, sources, out);
    write_notes(&subject->record, &code, &debug, out);

    enum image_detail detail = DETAIL_ADDRESSES;
    vec_each (anchor, &anchors)
        if (anchor->role != ROLE_STUB)
            detail = DETAIL_SYMBOLS;
    if (debug.rows.count)
        detail = (debug.skipped_units && extent == EXTENT_ALL) || debug.damage ? DETAIL_SOME_LINES
                                                                               : DETAIL_LINES;
    vec_free(&filter_edges);
    vec_free(&touched_functions);
    vec_free(&anchors);
    demangler_free(&demangler);
    debug_info_free(&debug);
    code_free(&code);
    vec_free(&symbols);
    return detail;
}

static enum image_detail describe_or_replay(const struct subjects *subjects,
                                            const struct subject *subject, struct image_files files,
                                            struct writer *out) {
    const struct image_record *record = &subject->record;
    struct sources sources = {subjects->options,
                              record->is_kernel || scope_is_system_image(record->path),
                              files.code->build_id};
    struct image_keys keys = keys_of(subjects, subject, files.code, files.debug);
    struct description_entry entry = {keys.cache, keys.recording, keys.places};
    cache_key_add_number(&entry.key, writer_compresses(out));
    enum image_detail detail;
    if (!description_replay(&entry, &sources, &detail, out)) {
        description_begin(&entry, out);
        detail = describe_code(subjects, subject, files, &sources, out);
        description_end(&entry, &sources, detail, out);
    }
    sources_write(&sources, record->path, out);
    sources_free(&sources);
    return detail;
}

void describe_image(const struct subjects *subjects, const struct subject *subject,
                    struct writer *out) {
    struct image_record record = subject->record;
    if (subject->objects) {
        unlinked_describe(subject->objects, record, subjects->options, out);
        return;
    }
    struct image_files files = find_files(subjects, subject);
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
        record.detail = describe_or_replay(subjects, subject, files, out);
    if (subject->parts.count || subject->owned)
        writer_put(out, RECORD_IMAGE, &record);
}
