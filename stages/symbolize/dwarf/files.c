/* The files that the header of a unit's line table numbers. Most are never referred to, so each is
 * looked for only when it first is. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/symbolize/dwarf/reader.h"

#include <stdatomic.h>

struct listed_file {
    const char *path; /* NULL until it is needed */
    struct unit_file found;
    atomic_bool is_found;
};

/* Units with one line table share it. */
struct unit_files {
    const struct unit *unit;
    atomic_bool is_loaded;
    struct reading reading;
    const char *build_folder;
    struct file_entries entries;
    struct listed_file *files; /* one for each entry */
};

static const char *join(struct dwarf_reader *reader, const char *folder, const char *name) {
    if (!name || !*name)
        return folder;
    struct table_entry *known = table_at(&reader->paths, table_key(folder), table_key(name));
    if (!known->pointer)
        known->pointer =
            (void *)(name[0] == '/' || !*folder ? intern(name)
                                                : intern_format("%s/%s", folder, name));
    return known->pointer;
}

/* Empty if the entry cannot be read. */
static const char *path_of(struct dwarf_reader *reader, const struct unit *unit,
                           const struct file_entry *entry) {
    const char *folder = unit->build_folder;
    if (!entry->name || !*entry->name)
        return intern("");
    if (!entry->is_in_build_folder || !*folder)
        folder = join(reader, folder, entry->folder);
    return join(reader, folder, entry->name);
}

static struct words normal_paths(struct dwarf_reader *reader, const struct unit *unit,
                                 const struct file_entries *entries) {
    struct words paths = {0};
    vec_each (entry, entries) {
        const char *path = path_of(reader, unit, entry);
        struct table_entry *normal = table_at(&reader->paths, table_key(path), 0);
        if (!normal->pointer)
            normal->pointer = (void *)(*path ? path_normalize(path) : path);
        vec_push(&paths, normal->pointer);
    }
    return paths;
}

static void load(struct unit_reader *reader, struct unit_files *list) {
    const struct unit *unit = list->unit;
    list->reading = (struct reading){0};
    list->entries.count = 0;
    units_engine(reader, unit)->read_files(unit, &list->entries, &list->reading);
    free(list->files);
    list->files = memory_zeroed(list->entries.count + 1, sizeof *list->files);
    list->build_folder = unit->build_folder;
    if (unit->is_of_lto) {
        struct words paths = normal_paths(reader->image, unit, &list->entries);
        struct path_move move = lto_paths_rename(&reader->image->lto_paths, &paths);
        list->build_folder = path_moved(move, intern_format("%s/", unit->build_folder));
        for (size_t i = 0; i < paths.count; i++)
            list->files[i].path = paths.items[i];
        vec_free(&paths);
    }
    list->is_loaded = true;
}

static struct unit_files *list_of(struct unit_reader *reader, const struct unit *unit) {
    struct unit_files *list = unit->files;
    if (!list)
        return NULL;
    if (!list->is_loaded) {
        pthread_mutex_lock(&reader->image->lock);
        if (!list->is_loaded)
            load(reader, list);
        pthread_mutex_unlock(&reader->image->lock);
    }
    if (list->reading.is_declined && reader->uses_library)
        load(reader, list);
    reader->reading.is_declined |= list->reading.is_declined;
    if (list->reading.damage)
        reading_fail(&reader->reading, list->reading.damage);
    return list;
}

static void find(struct dwarf_reader *reader, struct unit_files *list, size_t index) {
    struct sources *sources = reader->request->sources;
    struct listed_file *file = &list->files[index];
    if (!file->path)
        file->path = path_of(reader, list->unit, &list->entries.items[index]);
    if (*file->path) {
        file->found.source = sources_name(sources, file->path, list->build_folder, NULL);
        file->found.is_own = sources_is_own(sources, file->found.source);
    }
    file->is_found = true;
}

struct unit_file files_at(struct unit_reader *reader, const struct unit *unit, uint64_t number) {
    struct unit_files *list = list_of(reader, unit);
    if (!list || number - list->entries.first >= list->entries.count)
        return (struct unit_file){0};
    size_t index = number - list->entries.first;
    if (!list->files[index].is_found) {
        pthread_mutex_lock(&reader->image->lock);
        if (!list->files[index].is_found)
            find(reader->image, list, index);
        pthread_mutex_unlock(&reader->image->lock);
    }
    return list->files[index].found;
}

const char *files_main_path(struct unit_reader *reader, const struct unit *unit) {
    struct source_file *file =
        *unit->name ? sources_name(reader->image->request->sources,
                                   join(reader->image, unit->build_folder, unit->name),
                                   unit->build_folder, NULL)
                    : files_at(reader, unit, unit->version < 5).source;
    return file ? file->path : NULL;
}

static void share_lists(struct dwarf_reader *reader, struct dwarf_file *file) {
    struct table lists = {0};
    vec_each (unit, &file->units) {
        if (!unit->has_lines)
            continue;
        struct table_entry *entry =
            table_at(&lists, unit->stmt_list << 1 | unit->is_of_lto, table_key(unit->build_folder));
        if (!entry->pointer) {
            entry->pointer = memory_copy(&(struct unit_files){unit}, sizeof(struct unit_files));
            vec_push(&reader->file_lists, entry->pointer);
        }
        unit->files = entry->pointer;
    }
    table_free(&lists);
}

static struct words paths_of(struct unit_reader *reader, const struct unit *unit) {
    struct file_entries entries = {0};
    struct reading ignored = {0}; /* it is told if the unit is read */
    if (unit->has_lines)
        units_engine(reader, unit)->read_files(unit, &entries, &ignored);
    struct words paths = normal_paths(reader->image, unit, &entries);
    vec_free(&entries);
    return paths;
}

void files_prepare(struct unit_reader *reader) {
    struct dwarf_reader *image = reader->image;
    const struct unit *optimized = NULL;
    share_lists(image, &image->file);
    if (image->file.supplement)
        share_lists(image, image->file.supplement);
    vec_each (unit, &image->file.units)
        if (!optimized && unit->is_of_lto)
            optimized = unit;
    if (!optimized)
        return;
    vec_each (unit, &image->file.units) {
        if (unit->has_code || unit->is_of_lto || unit->type == DW_UT_partial)
            continue;
        struct words paths = paths_of(reader, unit);
        vec_each (path, &paths)
            lto_paths_add(&image->lto_paths, *path);
        vec_free(&paths);
    }
    struct words paths = paths_of(reader, optimized);
    struct path_move move = lto_paths_rename(&image->lto_paths, &paths);
    image->request->sources->unmapping = (struct path_move){move.to, move.from};
    vec_free(&paths);
}

/* The first checksum of a file counts, so they are given in the order of the units. */
void files_finish(struct dwarf_reader *reader) {
    vec_each (each, &reader->file_lists) {
        struct unit_files *list = *each;
        for (size_t i = 0; i < list->entries.count; i++)
            if (list->files[i].found.source && list->entries.items[i].has_md5)
                sources_name(reader->request->sources, list->files[i].path, list->build_folder,
                             list->entries.items[i].md5);
        vec_free(&list->entries);
        free(list->files);
        free(list);
    }
    vec_free(&reader->file_lists);
    table_free(&reader->paths);
    lto_paths_free(&reader->lto_paths);
}
