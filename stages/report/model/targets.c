#include "stages/report/model/targets.h"

struct target *target_of_total(const struct naming *naming) {
    return figures_target(naming->figures, LEVEL_TOTAL, "", "", "");
}

struct target *target_of_image(const struct naming *naming, const struct image_subject *image) {
    return image ? figures_target(naming->figures, LEVEL_IMAGE, image->is.name, "", "") : NULL;
}

struct target *target_of_file(const struct naming *naming, const char *file) {
    if (!file || !*file)
        return NULL;
    struct target *target = figures_target(naming->figures, LEVEL_FILE, "", file, "");
    target->subject = &catalog_file(naming->catalog, file)->is;
    return target;
}

/* The source function's name goes first, so that all its copies agree. */
static struct target *target_of_copy(const struct naming *naming, const struct image_subject *image,
                                     const char *file, const char *origin, const char *name) {
    const struct source_function_record *source =
        profile_find(naming->catalog->profile, source_function, 2, file, origin);
    name = source && *origin && *source->name ? source->name : lookup_source_name(name, origin);
    return *name ? figures_target(naming->figures, LEVEL_FUNCTION, image->is.name, file, name)
                 : NULL;
}

struct target *target_of_function(const struct naming *naming,
                                  const struct function_subject *function) {
    const struct function_record *record = function ? function->record : NULL;
    struct target *target =
        record && *record->name
            ? target_of_copy(naming, function->image, record->file, record->origin, record->name)
            : NULL;
    if (target && !target->subject) {
        target->subject = &function->is;
        target->line = record->line;
    }
    return target;
}

struct target *target_of_inlined(const struct naming *naming, const struct image_subject *image,
                                 const struct inlined_record *copy) {
    struct target *target =
        *copy->file ? target_of_copy(naming, image, copy->file, copy->origin, copy->name) : NULL;
    if (target && !target->line)
        target->line = copy->line;
    return target;
}

static void add(struct targets *found, struct target *target) {
    if (target)
        vec_push(found, target);
}

void targets_at(const struct naming *naming, const struct image_subject *image, uint64_t address,
                bool takes_inlined, struct targets *found) {
    const struct function_subject *function = catalog_function_at(image, address);
    const struct row_record *row = catalog_row_at(image, address);
    found->count = 0;
    add(found, target_of_image(naming, image));
    add(found, target_of_file(naming, row ? row->file : NULL));
    add(found, target_of_function(naming, function));
    if (!function || !takes_inlined)
        return;
    struct inlining inlining = lookup_inlining(image->inlined, function->record, address);
    for (const struct inlined_record *copy; (copy = lookup_next_inlined(&inlining));)
        add(found, target_of_inlined(naming, image, copy));
}
