#include "stages/symbolize/cache/source_list.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/framing.h"

static void add_string(struct text *list, const char *string) {
    add_varint(list, strlen(string));
    text_add(list, string);
}

static const char *take_string(struct cursor *list) {
    return intern_bytes(cursor_take(list, take_varint(list)));
}

static void add_debug_files(struct text *list, const char *places, const struct sources *sources) {
    add_varint(list, sources->debug_files.count);
    if (sources->debug_files.count)
        add_string(list, places);
    for (struct table_entry *file = NULL; (file = table_next(&sources->debug_files, file));) {
        add_string(list, table_pointer(file->first));
        add_varint(list, file->number);
    }
}

static bool take_debug_files(struct cursor *list, const char *places, struct sources *sources) {
    uint64_t count = take_varint(list);
    if (count && take_string(list) != places)
        return false;
    for (; count && !list->overrun; count--) {
        const char *path = take_string(list);
        if (take_varint(list) != sources_note_debug_file(sources, path))
            return false;
    }
    return true;
}

void source_list_add(struct text *list, const char *places, const struct sources *sources) {
    add_debug_files(list, places, sources);
    add_varint(list, sources->unmapping.from != NULL);
    if (sources->unmapping.from) {
        add_string(list, sources->unmapping.from);
        add_string(list, sources->unmapping.to);
    }
    add_varint(list, sources->by_name.count);
    for (struct table_entry *named = NULL; (named = table_next(&sources->by_name, named));) {
        add_string(list, table_pointer(named->first));
        add_string(list, table_pointer(named->second));
        add_string(list, ((const struct source_file *)named->pointer)->path);
    }
    vec_each (file, &sources->files) {
        add_string(list, (*file)->path);
        add_varint(list, (*file)->last_line);
        add_varint(list, (*file)->has_md5);
        text_add_bytes(list, (*file)->md5, (*file)->has_md5 ? MD5_SIZE : 0);
    }
}

bool source_list_take(struct cursor *list, const char *places, struct sources *sources) {
    if (!take_debug_files(list, places, sources))
        return false;
    if (take_varint(list)) {
        sources->unmapping.from = take_string(list);
        sources->unmapping.to = take_string(list);
    }
    for (uint64_t left = take_varint(list); left && !list->overrun; left--) {
        const char *name = take_string(list), *build_folder = take_string(list);
        if (sources_name(sources, name, build_folder, NULL)->path != take_string(list))
            return false;
    }
    vec_each (slot, &sources->files) {
        struct source_file *file = sources_at(sources, take_string(list));
        if (!file)
            return false;
        *slot = file;
        file->last_line = take_varint(list);
        struct bytes md5 = cursor_take(list, take_varint(list) ? MD5_SIZE : 0);
        file->has_md5 = md5.size == MD5_SIZE;
        if (file->has_md5)
            memcpy(file->md5, md5.data, MD5_SIZE);
    }
    return !list->overrun;
}
