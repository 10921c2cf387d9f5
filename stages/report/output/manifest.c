#include "stages/report/output/manifest.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/reader.h"

#include <ctype.h>
#include <fts.h>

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

static bool has_marks(const char *path, const char *start, const char *mark) {
    struct bytes content;
    if (!file_map(path, &content))
        return false;
    bool has_them = bytes_start_with(content, start, strlen(start)) &&
                    memmem(content.data, content.size, mark, strlen(mark));
    file_unmap(content);
    return has_them;
}

/* A drawing of gnuplot's own starts with an XML declaration, which a report's plots lack. */
static bool is_page_or_plot(const char *path, const char *name) {
    if (string_starts_with(name, "plots/") && string_ends_with(name, ".svg"))
        return has_marks(path, "<svg", "id=\"gnuplot_canvas\"");
    return string_ends_with(name, ".html") &&
           has_marks(path, "<!DOCTYPE",
                     intern_format("<a class=\"brand\" href=\"%sindex.html\">Tracemill</a>",
                                   strchr(name, '/') ? "../" : ""));
}

void manifest_recover(struct manifest *manifest, const char *folder, const struct manifest *next) {
    struct bytes profile = {0};
    bool is_report = file_map(path_below(folder, PROFILE_NAME), &profile) &&
                     reader_recognizes(profile) && file_exists(path_below(folder, "summary.json"));
    file_unmap(profile);
    if (!is_report)
        return;
    vec_each (name, &next->names)
        manifest_add(manifest, *name);
    const char *root = intern_format("%s/", path_normalize(folder));
    FTS *walk = fts_open((char *[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        const char *name = entry->fts_name;
        if (entry->fts_level == 2) {
            fts_set(walk, entry, FTS_SKIP);
            name = intern_format("%s/%s", entry->fts_parent->fts_name, name);
        }
        if (entry->fts_info == FTS_F && is_page_or_plot(entry->fts_path, name))
            manifest_add(manifest, name);
    }
    if (walk)
        fts_close(walk);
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
