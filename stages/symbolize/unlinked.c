#include "stages/symbolize/unlinked.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "stages/symbolize/definitions.h"

static const struct {
    const char *cause, *remedy;
} faults[] = {
    [OBJECT_SOUND] = {"holds no code", "give --cover the objects that were compiled"},
    [OBJECT_NO_DWARF] = {"has no debug information", "compile it with -g"},
    [OBJECT_LTO] = {"was compiled with -flto, so it has no code and no line table",
                    "compile it with -g and with -ffat-lto-objects or without -flto"},
    [OBJECT_NOT_ARM] = {"is not Arm code", "give --cover the files of the Arm build"},
    [OBJECT_THIN] = {"is a thin archive, which holds only the names of its objects",
                     "give --cover the objects that `ar t` lists"},
    [OBJECT_DAMAGED] = {"is cut short or damaged", "copy or build it again"},
};

static const char *describe_fault(const struct objects *objects) {
    const char *member = objects->faulty_member, *cause = faults[objects->fault].cause;
    return member && *member ? intern_format("its member %s %s", member, cause)
                             : intern_format("it %s", cause);
}

bool unlinked_check(const struct objects *objects, const char *path, struct error *error) {
    return objects->images.count ||
           fail(error, "%s: %s; %s", path, describe_fault(objects), faults[objects->fault].remedy);
}

void unlinked_describe(const struct objects *objects, struct image_record record,
                       const struct options *options, struct writer *out) {
    struct sources sources = {options};
    struct debug_info debug = {0};
    struct code no_code = {0};
    const char *damage = NULL;
    vec_each (image, &objects->images) {
        debug_info_read(&debug, *image,
                        &(struct debug_request){&no_code, &sources,
                                                .unit_globs = &options->includes,
                                                .wants_definitions = true});
        damage = damage ? damage : debug.damage;
    }
    definitions_settle(&debug, &sources);
    sources_find(&sources);
    sources_write(&sources, record.path, out);
    definitions_write(record.image, &debug, &sources, out);
    if (debug.missing_file)
        problem_emit(out, CAUSE_UNREAD_OBJECT,
                     intern_format("Some of this file's functions are in no total: %s is missing, "
                                   "damaged or of another build.",
                                   debug.missing_file),
                     "Leave the .dwo files where the compiler wrote them.",
                     .image_path = record.path);
    if (objects->faulty_count || damage)
        problem_emit(
            out, CAUSE_UNREAD_OBJECT,
            intern_format("Some of this file's functions are in no total: %s.",
                          objects->faulty_count
                              ? describe_fault(objects)
                              : intern_format("its DWARF is damaged (%s)", damage)),
            intern_format("To count them, %s.",
                          faults[objects->faulty_count ? objects->fault : OBJECT_DAMAGED].remedy),
            .image_path = record.path);
    record.detail = DETAIL_LINES;
    writer_put(out, RECORD_IMAGE, &record);
    debug_info_free(&debug);
    sources_free(&sources);
}
