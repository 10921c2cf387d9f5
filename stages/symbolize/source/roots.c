#include "stages/symbolize/source/roots.h"

#include "pipeline/base/file.h"
#include "pipeline/base/text.h"

bool roots_hold(const struct words *roots, const char *path) {
    if (!file_exists(path) || file_is_directory(path))
        return false;
    const char *real = path_absolute(path);
    vec_each (root, roots) {
        const char *folder = path_absolute(*root);
        if (string_starts_with(real, folder) && (!folder[1] || real[strlen(folder)] == '/'))
            return true;
    }
    return false;
}

static const char *find_tail(const struct words *roots, const char *tail) {
    vec_each (root, roots) {
        const char *path = path_below(*root, tail);
        if (roots_hold(roots, path))
            return path_absolute(path);
    }
    return NULL;
}

const char *roots_find(const struct words *roots, const char *path, size_t fewest_steps) {
    if (path[0] == '/' && roots_hold(roots, path))
        return path_absolute(path);
    const char *tail = path + (path[0] == '/'), *found = find_tail(roots, tail);
    size_t steps = 0;
    for (const char *at = tail; (at = strchr(at, '/')); at++)
        steps++;
    for (; !found && steps >= fewest_steps && (tail = strchr(tail, '/')); steps--)
        found = find_tail(roots, ++tail);
    return found;
}
