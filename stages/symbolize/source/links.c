#include "stages/symbolize/source/links.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

/* Empty if there is no such file. */
static const char *real_path(struct links *links, const char *root, const char *path) {
    struct table_entry *known = table_at(&links->real_paths, table_key(root), table_key(path));
    if (!known->pointer) {
        char *real = realpath(root ? path_below(root, path) : path, NULL);
        known->pointer = (void *)intern(real);
        free(real);
    }
    return known->pointer;
}

/* What follows `folder` in `path`; NULL if the path is not below it. */
static const char *rest_below(const char *folder, const char *path) {
    size_t size = strlen(folder);
    if (string_equals(folder, path[0] == '/' ? "/" : "."))
        return path + (path[0] == '/');
    return size && string_starts_with(path, folder) && path[size] == '/' ? path + size + 1 : NULL;
}

static const char *name_from_build_folder(struct links *links, const char *root, const char *path,
                                          const char *real, const char *build_folder) {
    const char *top = intern(path[0] == '/' ? "/" : ".");
    const char *folder = path_directory(path);
    while (folder != top && folder != build_folder && !rest_below(folder, build_folder))
        folder = path_directory(folder);
    for (;; folder = path_directory(folder)) {
        const char *rest = rest_below(real_path(links, root, folder), real);
        if (rest)
            return path_normalize(intern_format("%s/%s", folder, rest));
        if (folder == top)
            return path;
    }
}

const char *links_resolve(struct links *links, const char *path, const char *build_folder) {
    for (size_t i = 0; i <= links->roots->count; i++) {
        const char *root = i < links->roots->count ? links->roots->items[i] : NULL;
        const char *real = real_path(links, root, path);
        if (*real)
            return real == path ? path
                                : name_from_build_folder(links, root, path, real, build_folder);
    }
    return path;
}

void links_free(struct links *links) {
    table_free(&links->real_paths);
}
