#include "stages/symbolize/subjects.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/symbolize/unlinked.h"

#include <elf.h>

static struct subject *subject_of(struct subjects *subjects, const char *identity) {
    struct table_entry *entry = table_at(&subjects->by_identity, table_key(identity), 0);
    if (!entry->pointer) {
        entry->pointer = memory_copy(&(struct subject){identity}, sizeof(struct subject));
        vec_push(&subjects->all, entry->pointer);
    }
    return entry->pointer;
}

static void start_part(struct subjects *subjects, const char *origin) {
    subjects->current = memory_copy(&(struct input_part){origin, NULL, subjects->parts.count},
                                    sizeof(struct input_part));
    vec_push(&subjects->parts, subjects->current);
}

static void join_part(struct subject *subject, struct input_part *part) {
    if (!subject->parts.count || *vec_last(&subject->parts) != part)
        vec_push(&subject->parts, part);
}

static void take_image(struct subjects *subjects, const struct image_record *image) {
    if (subjects->current)
        vec_push(&subjects->current->images, *image);
    if (image->status < IMAGE_UNVERIFIED)
        return;
    struct subject *subject = subject_of(subjects, image->image);
    if (!subject->record.path || (subjects->current && !subject->parts.count))
        subject->record = *image;
    if (subjects->current)
        join_part(subject, subjects->current);
}

static void take_touch(struct subjects *subjects, const struct record *record) {
    const char *image;
    uint64_t address, size = 1;
    if (record->type == RECORD_RANGE) {
        image = record->as.range.image;
        address = record->as.range.address;
        size = record->as.range.instructions * record->as.range.width;
    } else if (record->type == RECORD_SITE) {
        image = record->as.site.image;
        address = record->as.site.address;
    } else if (record->type == RECORD_SPOT) {
        image = record->as.spot.image;
        address = record->as.spot.address;
    } else {
        return;
    }
    struct subject *subject = subject_of(subjects, image);
    bool is_data = record->type == RECORD_SPOT && record->as.spot.is_data;
    address_set_add(is_data ? &subject->touched_data : &subject->touched, address,
                    span_end(address, size));
}

void subjects_take(struct subjects *subjects, const struct record *record) {
    if (record->type == RECORD_PART) {
        subjects->current = NULL;
        if (record->as.part.stage < STAGE_SYMBOLIZE)
            start_part(subjects, record->as.part.origin);
    } else if (record->type == RECORD_IMAGE) {
        take_image(subjects, &record->as.image);
    } else if (subjects->current) {
        subjects->current->has_trace |=
            record->type == RECORD_RANGE ||
            (record->type == RECORD_EVENT && record->as.event.source == SOURCE_ETM);
        if (record->type == RECORD_RECORDING)
            subjects->current->recording = record->as.recording.id;
        if (record->type == RECORD_ADDRESS_FILTER) {
            filters_parse(&subjects->current->filters, record->as.address_filter.text);
            vec_push(&subjects->current->filter_texts, record->as.address_filter.text);
        }
        take_touch(subjects, record);
    }
}

/* The path that the file would have on the recording machine. */
static const char *path_as_recorded(const struct words *symfs, const char *given) {
    const char *path = path_absolute(given);
    vec_each (root, symfs) {
        const char *folder = intern_format("%s/", path_absolute(*root));
        if (string_starts_with(path, folder))
            return intern(path + strlen(folder) - 1);
    }
    return path;
}

static bool add_objects(struct subjects *subjects, struct objects *objects, const char *path,
                        struct error *error) {
    struct subject *subject = subject_of(subjects, objects_identity(objects));
    objects_close(subject->objects);
    subject->objects = objects;
    subject->record = (struct image_record){
        subject->identity,    path_as_recorded(&subjects->options->symfs, path),
        intern(""),           IMAGE_VERIFIED,
        .is_requested = true, .found_at = intern(path)};
    return unlinked_check(objects, path, error);
}

static bool add_cover(struct subjects *subjects, const char *path, struct error *error) {
    struct objects *objects = objects_open(path);
    if (objects)
        return add_objects(subjects, objects, path, error);
    struct image *image = image_open(path);
    if (!image || !image_has_code(image) || (image->type != ET_EXEC && image->type != ET_DYN)) {
        image_close(image);
        return fail(error,
                    "%s: not an ELF program, library or object with code; give --cover the file "
                    "that would have run",
                    path);
    }
    struct subject *subject = subject_of(subjects, image_identity(image));
    image_close(subject->owned);
    subject->owned = image;
    if (!subject->record.path) {
        subject->record = (struct image_record){
            subject->identity, path_as_recorded(&subjects->options->symfs, path), image->build_id,
            *image->build_id ? IMAGE_VERIFIED : IMAGE_UNVERIFIED, .found_at = image->location};
        vec_each (part, &subjects->parts)
            join_part(subject, *part);
    }
    subject->record.is_requested = true;
    return true;
}

static int compare_subjects(const void *left, const void *right) {
    const struct subject *const *a = left, *const *b = right;
    return strcmp((*a)->identity, (*b)->identity);
}

bool subjects_finish(struct subjects *subjects, struct error *error) {
    if (!subjects->parts.count) { /* --cover beside stored profiles alone */
        start_part(subjects, "");
        subjects->current->has_trace = true;
    }
    vec_each (subject, &subjects->all) {
        address_set_join(&(*subject)->touched);
        address_set_join(&(*subject)->touched_data);
    }
    vec_each (path, &subjects->options->covers)
        if (!add_cover(subjects, *path, error))
            return false;
    vec_sort(&subjects->all, compare_subjects);
    return true;
}

struct finder *subjects_finder(const struct subjects *subjects, struct input_part *part) {
    if (part->finder)
        return part->finder;
    part->finder = finder_new(subjects->options, part->origin);
    finder_set_recording(part->finder, part->recording);
    vec_each (image, &part->images)
        if (string_equals(image->path, KERNEL_PATH) && !image->is_from_kcore)
            finder_refuse_kcore(part->finder, "the trace was decoded without it");
    return part->finder;
}

/* Decode may have known more of the file than the recording does, so its identity counts too. */
static const struct image *find_code(struct finder *finder, const struct image_record *record,
                                     struct writer *out) {
    struct finding finding = finder_find(finder, record->path, record->build_id);
    if (finding.identity != record->image && !*record->build_id)
        finding = finder_find(finder, record->path, record->image);
    if (finding.identity == record->image)
        return finding.image;
    if (finding.obstacle)
        problem_emit(out, CAUSE_UNUSABLE_FILE, finding.obstacle,
                     "Keep the file in place and readable until the report is written.",
                     .image_path = record->path);
    return NULL;
}

struct subject_files subjects_find_files(const struct subjects *subjects,
                                         const struct subject *subject, struct writer *out) {
    struct subject_files files = {subject->owned};
    for (size_t i = 0; i < subject->parts.count && !files.debug; i++) {
        struct input_part *part = subject->parts.items[i];
        struct finder *finder = subjects_finder(subjects, part);
        const struct image *known = files.code;
        vec_each (record, &part->images)
            if (!files.code && record->image == subject->identity)
                files.code = find_code(finder, record, out);
        if (files.code)
            files.debug = image_has_dwarf(files.code)
                              ? files.code
                              : finder_find_debug(finder, subject->record.path, files.code);
        for (struct complaint complaint; finder_take_complaint(finder, &complaint);)
            problem_write(out, complaint.cause, complaint.details);
        if (!files.debug && files.code == known)
            subjects_release_finder(part);
    }
    return files;
}

void subjects_release_finder(struct input_part *part) {
    enum { KEPT_FINDERS = 8 };
    if (part->number < KEPT_FINDERS)
        return;
    finder_free(part->finder);
    part->finder = NULL;
}

void subjects_free(struct subjects *subjects) {
    vec_each (part, &subjects->parts) {
        finder_free((*part)->finder);
        vec_free(&(*part)->filters);
        vec_free(&(*part)->filter_texts);
        vec_free(&(*part)->images);
        free(*part);
    }
    vec_each (subject, &subjects->all) {
        image_close((*subject)->owned);
        objects_close((*subject)->objects);
        vec_free(&(*subject)->touched);
        vec_free(&(*subject)->touched_data);
        vec_free(&(*subject)->parts);
    }
    vec_free(&subjects->parts);
    vec_free(&subjects->all);
    table_free_pointers(&subjects->by_identity);
}
