#include "stages/report/render/template_files.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#define HEADING_START "{{="
#define HEADING_END "}}"

void templates_set_folders(struct templates *templates, const char *own_folder) {
    if (own_folder)
        vec_push(&templates->folders, own_folder);
    vec_push(&templates->folders,
             intern_format("%s/../share/tracemill/templates", path_of_programs()));
}

bool template_is_asset(const char *name) {
    return string_ends_with(name, ".css") || string_ends_with(name, ".js");
}

static const char *slice(const char *start, const char *end) {
    return intern_bytes((struct bytes){(const uint8_t *)start, (size_t)(end - start)});
}

static struct template_text read_file(const char *path) {
    struct bytes content;
    if (!file_map(path, &content))
        return (struct template_text){0};
    const char *text = content.size ? intern_bytes(content) : "";
    file_unmap(content);
    return (struct template_text){path, text, 1};
}

static const char *next_line(const char *at) {
    at = strchrnul(at, '\n');
    return at + (*at != '\0');
}

/* The first heading from the line at `at` on, or the end of the text. Counts the lines passed. */
static const char *find_heading(const char *at, size_t *line) {
    for (; *at && strncmp(at, HEADING_START, strlen(HEADING_START)) != 0; at = next_line(at))
        ++*line;
    return at;
}

/* A block runs from its heading to the next, less the one empty line that may part them. */
static bool split_blocks(struct templates *templates, const struct template_text *file,
                         const char *prefix, struct error *error) {
    size_t line = 1;
    for (const char *at = find_heading(file->text, &line); *at;) {
        const char *name = slice(at + strlen(HEADING_START), strchrnul(at, '\n'));
        if (strncmp(name, prefix, strlen(prefix)) != 0 || !string_ends_with(name, HEADING_END))
            return fail(error, "%s:%zu: a heading here is a line {{=%sNAME}}; correct the template",
                        file->path, line, prefix);
        name = slice(name, name + strlen(name) - strlen(HEADING_END));
        struct table_entry *entry =
            table_at(&templates->blocks, table_key(file->path), table_key(name));
        if (entry->pointer)
            return fail(error, "%s:%zu: there is a block '%s' already; correct the template",
                        file->path, line, name);
        const char *start = next_line(at);
        struct template_text block = {file->path, .first_line = ++line};
        at = find_heading(start, &line);
        block.text = slice(start, *at && at[-2] == '\n' ? at - 1 : at);
        entry->pointer = memory_copy(&block, sizeof block);
    }
    return true;
}

/* Seeks TOPIC/REST in `folder`/TOPIC.tmpl. If only the block is missing, `found` has a path. */
static bool find_block(struct templates *templates, const char *folder, const char *name,
                       struct template_text *found, struct error *error) {
    const char *slash = strchr(name, '/');
    if (!slash || template_is_asset(name))
        return true;
    const char *path = intern_format("%s/%s.tmpl", folder, slice(name, slash));
    struct table_entry *entry = table_at(&templates->blocks, table_key(path), 0);
    const struct template_text *file = entry->pointer;
    if (!file) {
        struct template_text whole = read_file(path);
        file = entry->pointer = memory_copy(&whole, sizeof whole);
        if (file->text && !split_blocks(templates, file, slice(name, slash + 1), error))
            return false;
    }
    entry = table_find(&templates->blocks, table_key(path), table_key(name));
    *found = entry ? *(struct template_text *)entry->pointer : (struct template_text){file->path};
    return true;
}

static bool search_folders(struct templates *templates, const char *name,
                           struct template_text *found, struct error *error) {
    *found = (struct template_text){0};
    vec_each (folder, &templates->folders) {
        if (!find_block(templates, *folder, name, found, error))
            return false;
        /* An installed topic has only blocks, so an empty slot costs no system call. */
        if (found->path && folder == vec_last(&templates->folders))
            break;
        struct template_text file = read_file(intern_format("%s/%s", *folder, name));
        if (file.text)
            *found = file;
        if (found->text)
            break;
        found->path = NULL;
    }
    return true;
}

/* Pages share most of their parts, and most topics leave a slot empty, so each is sought once. */
bool templates_find(struct templates *templates, const char *name, struct template_text *found,
                    struct error *error) {
    name = intern(name);
    struct table_entry *entry = table_at(&templates->sources, table_key(name), 0);
    if (entry->pointer) {
        *found = *(struct template_text *)entry->pointer;
        return true;
    }
    if (!search_folders(templates, name, found, error))
        return false;
    entry->pointer = memory_copy(found, sizeof *found);
    return true;
}
