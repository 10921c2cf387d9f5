#include "stages/report/exports/feedback/one_image.h"

#include "pipeline/analysis/scope.h"
#include "stages/report/model/facts.h"

enum { MOST_NAMED = 8 };

/* Only trace has coverage, whose scope also goes by source files. */
static bool is_in_scope(const struct exporting *exporting, const struct image_record *image) {
    const struct options *options = exporting->options;
    const struct coverage_record *coverage =
        profile_find(exporting->profile, coverage, 2, LEVEL_IMAGE, image->image);
    if (coverage && facts_have_trace(exporting->profile))

        return coverage->in_scope;
    return !scope_globs_match(&options->excludes, image->path) &&
           (options->includes.count ? scope_globs_match(&options->includes, image->path)
                                    : !image->is_kernel && !scope_is_system_image(image->path));
}

static bool is_meant(const struct exporting *exporting, const struct image_record *image,
                     const char *name, bool by_tail) {
    if (!name)
        return is_in_scope(exporting, image);
    if (!by_tail)
        return string_equals(image->path, name) || string_equals(image->image, name) ||
               (*name && string_equals(image->build_id, name));
    size_t size = strlen(image->path);
    return size > strlen(name) && string_ends_with(image->path, name) &&
           image->path[size - strlen(name) - 1] == '/';
}

static void add_names(const struct image_list *images, struct text *names) {
    for (size_t i = 0; i < min_u64(images->count, MOST_NAMED); i++) {
        const struct image_record *image = images->items[i];
        text_add(names, i ? ", " : "");
        text_add_printable(names, image->path);
        if ((i && images->items[i - 1]->path == image->path) ||
            (i + 1 < images->count && images->items[i + 1]->path == image->path)) {
            text_add(names, " (give its ID, ");
            text_add_printable(names, *image->build_id ? image->build_id : image->image);
            text_add_char(names, ')');
        }
    }
    if (images->count > MOST_NAMED)
        text_format(names, " and %zu more", images->count - MOST_NAMED);
}

static void explain(const char *name, const struct image_list *ran, const struct image_list *meant,
                    struct error *error) {
    struct text names = {0};
    add_names(meant->count ? meant : ran, &names);
    if (!name)
        error_format(error, "this format holds one image; choose it with --image: %s",
                     text_string(&names));
    else
        error_format(error, "--image %s: %s; choose one of: %s", name,
                     meant->count ? "several images have that name" : "no such image was decoded",
                     text_string(&names));
    text_free(&names);
}

const struct image_record *one_image_choose(const struct exporting *exporting,
                                            const struct table *identities, struct error *error) {
    const struct profile *profile = exporting->profile;
    const char *name = exporting->options->image;
    struct image_list all = facts_images_by_path(profile), ran = {0}, meant = {0};
    vec_each (image, &all)
        if ((*image)->status >= IMAGE_UNVERIFIED &&
            table_find(identities, table_key((*image)->image), 0))
            vec_push(&ran, *image);
    for (int by_tail = 0; by_tail < 2 && !meant.count; by_tail++)
        vec_each (image, &ran)
            if (is_meant(exporting, *image, name, by_tail))
                vec_push(&meant, *image);
    const struct image_record *chosen = meant.count == 1 ? meant.items[0] : NULL;
    if (!ran.count)
        error_format(error, "no instruction could be decoded; `tracemill info` lists the images "
                            "that --symfs must supply");

    else if (!chosen)
        explain(name, &ran, &meant, error);
    vec_free(&all);
    vec_free(&ran);
    vec_free(&meant);
    return chosen;
}
