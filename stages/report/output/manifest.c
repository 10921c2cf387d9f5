#include "stages/report/output/manifest.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"

#include <ctype.h>

static bool is_plain(const char *name) {
    unsigned slashes = 0;
    for (const char *at = name; *at; at++) {
        bool starts_step = at == name || at[-1] == '/';
        if (!isalnum((uint8_t)*at) && *at != '_' && (starts_step || !strchr(".-/", *at)))
            return false;
        slashes += *at == '/';
    }
    return *name && slashes <= 1 && !string_ends_with(name, "/");
}

bool manifest_add(struct manifest *manifest, const char *name) {
    if (!is_plain(name) || manifest_has(manifest, name))
        return false;
    vec_push(&manifest->names, intern(name));
    table_at(&manifest->index, table_key(intern(name)), 0);
    return true;
}

bool manifest_has(const struct manifest *manifest, const char *name) {
    return table_find(&manifest->index, table_key(intern(name)), 0);
}

void manifest_read(struct manifest *manifest, const char *path) {
    struct bytes content;
    if (!file_map(path, &content))
        return;
    struct cursor cursor = cursor_over(content);
    for (const uint8_t *end; cursor.left && (end = memchr(cursor.next, '\n', cursor.left));
         cursor_u8(&cursor))
        manifest_add(manifest, intern_bytes(cursor_take(&cursor, (size_t)(end - cursor.next))));
    file_unmap(content);
}

void manifest_print(const struct manifest *manifest, struct text *out) {
    text_add(out, "# Tracemill wrote these files, and its next report here replaces them.\n");
    vec_each (name, &manifest->names)
        text_format(out, "%s\n", *name);
}

void manifest_free(struct manifest *manifest) {
    vec_free(&manifest->names);
    table_free(&manifest->index);
}
