#include "stages/report/render/namesakes.h"

#include "pipeline/base/file.h"

#include <xxhash.h>

#define KEY_OF(string) XXH3_64bits(string, strlen(string)), strlen(string)

/* Past this, a label would be no shorter than a path. */
enum { MOST_PARTS = 8 };

static const char *tail_of(const char *path, size_t parts) {
    for (const char *at = strchr(path, '\0'); parts < MOST_PARTS && at > path; at--)
        if (at[-1] == '/' && !--parts)
            return at;
    return path;
}

void namesakes_add(struct table *namesakes, struct words *paths) {
    for (size_t parts = 1; paths->count; parts++) {
        struct table owners = {0}; /* by tail: its one path, or NULL if it has several */
        vec_each (path, paths) {
            const char *tail = tail_of(*path, parts);
            bool is_new = !table_find(&owners, KEY_OF(tail));
            struct table_entry *owner = table_at(&owners, KEY_OF(tail));
            owner->pointer = is_new || owner->pointer == *path ? (void *)*path : NULL;
        }
        size_t left = 0;
        vec_each (path, paths) {
            const char *tail = tail_of(*path, parts);
            if (tail != *path && !table_find(&owners, KEY_OF(tail))->pointer)
                paths->items[left++] = *path;
            else if (parts > 1)
                table_at(namesakes, KEY_OF(*path))->number = (uint64_t)(tail - *path);
        }
        paths->count = left;
        table_free(&owners);
    }
    vec_free(paths);
}

const char *namesakes_label(const struct table *namesakes, const char *path) {
    const struct table_entry *entry = namesakes->count ? table_find(namesakes, KEY_OF(path)) : NULL;
    return entry ? path + entry->number : path_basename(path);
}
