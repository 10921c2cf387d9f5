#include "stages/aggregate/coverage/texts.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"

#include <xxhash.h>

struct naming {
    const char *image, *file;
    bool is_told;
};

/* Stored, so it can never change. */
static uint64_t digest_of(struct bytes text) {
    return (uint64_t)text.size << 32 | XXH32(text.data, text.size, 0);
}

static void note_file(struct texts *texts, const char *image, const char *file, bool is_told) {
    if (!*file || (image == texts->last_image && file == texts->last_file && !is_told))
        return;
    texts->last_image = image;
    texts->last_file = file;
    struct table_entry *entry = table_at(&texts->named, table_key(image), table_key(file));
    if (!entry->pointer)
        entry->pointer = memory_copy(&(struct naming){image, file}, sizeof(struct naming));
    ((struct naming *)entry->pointer)->is_told |= is_told;
}

bool texts_take(struct texts *texts, const struct record *record, struct profile *profile) {
    if (record->type == RECORD_ROW) {
        note_file(texts, record->as.row.image, record->as.row.file, false);
    } else if (record->type == RECORD_FUNCTION) {
        note_file(texts, record->as.function.image, record->as.function.file, false);
    } else if (record->type == RECORD_INLINED) {
        note_file(texts, record->as.inlined.image, record->as.inlined.file, false);
        note_file(texts, record->as.inlined.image, record->as.inlined.call_file, false);
    } else if (record->type == RECORD_DEFINITION) {
        note_file(texts, record->as.definition.image, record->as.definition.file, false);
    } else if (record->type == RECORD_REMOVED_LINE) {
        note_file(texts, record->as.removed_line.image, record->as.removed_line.file, false);
    } else if (record->type == RECORD_IMAGE_TEXT) {
        note_file(texts, record->as.image_text.image, record->as.image_text.file, true);
    } else if (record->type == RECORD_SOURCE) {
        const struct source_record *source = &record->as.source;
        uint64_t digest = digest_of(source->text);
        table_at(&texts->digests, table_key(source->file), 0)->number = digest;
        profile_add(profile, other_text, source->file, digest, source->text);
        return true;
    }
    return false;
}

void texts_end_part(struct texts *texts, struct profile *profile) {
    for (const struct table_entry *entry = NULL; (entry = table_next(&texts->named, entry));) {
        const struct naming *naming = entry->pointer;
        const struct table_entry *digest = table_find(&texts->digests, table_key(naming->file), 0);
        if (!naming->is_told)
            profile_add(profile, image_text, naming->image, naming->file,
                        digest ? digest->number : NO_TEXT);
    }
    table_free(&texts->digests);
    table_free_pointers(&texts->named);
    *texts = (struct texts){0};
}

/* The longest, which is most often the newest. */
static bool is_shown(const void *record, void *all) {
    const struct other_text_record *text = record;
    return text == vec_last((struct other_text_slice *)all) || text[1].file != text->file;
}

void texts_settle(struct profile *profile) {
    profile_merge(profile);
    struct other_text_slice all = profile_all(profile, other_text);
    const char *example = NULL;

    slice_each (text, all) {
        if (!is_shown(text, &all))
            continue;
        profile_add(profile, source, text->file, text->text);
        if (text > all.items && text[-1].file == text->file && !example)
            example = text->file;
    }
    profile_drop(profile, RECORD_OTHER_TEXT, is_shown, &all);
    if (example)
        problem_add(profile, CAUSE_SEVERAL_TEXTS,
                    intern_format("The runs were built from different texts of some source files, "
                                  "such as %s. The longest is shown, and the others count only "
                                  "for the lines that match it.",
                                  example),
                    "Merge only runs of one revision.");
}
