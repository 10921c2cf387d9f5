#include "stages/report/exports/checkout.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"

/* The outermost, since submodules and fetched dependencies lie inside the project's. */
static const char *checkout_of(const char *path) {
    for (const char *slash = *path == '/' ? strchr(path + 1, '/') : NULL; slash;
         slash = strchr(slash + 1, '/'))
        if (file_exists(intern_format("%.*s/.git", (int)(slash - path), path)))
            return intern_format("%.*s/", (int)(slash - path), path);
    return NULL;
}

/* All relative paths are of one tree. */
static const char *tree_of(const char *path) {
    if (*path != '/')
        return intern("");
    const char *slash = strchr(path + 1, '/');
    return intern_format("%.*s/", slash ? (int)(slash - path) : 0, path);
}

static const char *fullest(const struct words *paths, const char *(*folder_of)(const char *path)) {
    struct table counts = {0};
    const char *best = NULL;
    uint64_t most = 0;
    vec_each (path, paths) {
        const char *folder = folder_of(*path);
        uint64_t count = folder ? ++table_at(&counts, table_key(folder), 0)->number : 0;
        best = count > most ? folder : best;
        most = max_u64(most, count);
    }
    table_free(&counts);
    return best;
}

const char *checkout_find(const struct words *paths) {
    const char *checkout = fullest(paths, checkout_of);
    if (checkout)
        return checkout;
    const char *tree = fullest(paths, tree_of), *model = NULL;
    size_t size = 0;
    vec_each (path, paths) {
        if (tree_of(*path) != tree)
            continue;
        if (!model) {
            model = *path;
            size = (size_t)(path_basename(model) - model);
        }
        while (size && (model[size - 1] != '/' || strncmp(model, *path, size) != 0))
            size--;
    }
    return intern_format("%.*s", (int)size, model ? model : "");
}
