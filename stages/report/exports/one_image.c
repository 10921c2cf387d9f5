#include "stages/report/exports/one_image.h"

#include "pipeline/analysis/lookup.h"
#include "pipeline/image/a64.h"
#include "stages/report/exports/needs_trace.h"

enum { MOST_NAMED = 8 };

static bool is_meant(const struct profile *profile, const struct image_record *image,
                     const char *name, bool by_tail) {
    if (!name) {
        const struct coverage_record *coverage =
            profile_find(profile, coverage, 2, LEVEL_IMAGE, image->image);
        return coverage && coverage->in_scope;
    }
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
                                            struct error *error) {
    const struct profile *profile = exporting->profile;
    const char *name = exporting->options->image;
    struct image_list all = facts_images_by_path(profile), ran = {0}, meant = {0};
    vec_each (image, &all)
        if (profile_find(profile, range, 1, (*image)->image))
            vec_push(&ran, *image);
    for (int by_tail = 0; by_tail < 2 && !meant.count; by_tail++)
        vec_each (image, &ran)
            if (is_meant(profile, *image, name, by_tail))
                vec_push(&meant, *image);
    const struct image_record *chosen = meant.count == 1 ? meant.items[0] : NULL;
    if (!ran.count && facts_have_trace(profile))
        error_format(error, "no instruction could be decoded; `tracemill info` lists the images "
                            "that --symfs must supply");
    else if (!ran.count)
        export_needs_trace(profile, error);
    else if (!chosen)
        explain(name, &ran, &meant, error);
    vec_free(&all);
    vec_free(&ran);
    vec_free(&meant);
    return chosen;
}

enum branch_form one_image_branch_form(const struct profile *profile,
                                       const struct edge_record *edge) {
    const struct function_record *function = lookup_function(profile, edge->image, edge->address);
    struct bytes code =
        function && function->instruction_set == SET_A64
            ? bytes_slice(function->code, edge->address - function->address, A64_WIDTH)
            : (struct bytes){0};
    if (code.size < A64_WIDTH)
        return edge->kind == EDGE_RETURN ? BRANCH_INDIRECT : BRANCH_DIRECT;
    enum a64_flow flow = a64_classify(load_u32(code.data)).flow;
    return flow == A64_INDIRECT                      ? BRANCH_INDIRECT
           : flow == A64_BARRIER || flow == A64_WAIT ? BRANCH_NONE
                                                     : BRANCH_DIRECT;
}
