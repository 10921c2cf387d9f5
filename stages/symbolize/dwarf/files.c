/* The files that the header of a unit's line table numbers. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/symbolize/dwarf/reader.h"

struct file_list {
    Dwarf_Signed first; /* the number of the first */
    struct words paths; /* empty where one cannot be read */
    VEC(const uint8_t *) md5s;
};

static const char *join(const char *folder, const char *name) {
    return name[0] == '/' || !folder || !*folder ? name : intern_format("%s/%s", folder, name);
}

static struct file_list list_files(Dwarf_Die unit, Dwarf_Line_Context table, uint64_t version) {
    struct file_list list = {0};
    Dwarf_Signed count, end;
    if (!DWARF_TRY(dwarf_srclines_files_indexes, table, &list.first, &count, &end))
        return list;
    const char *build_folder = die_string(unit, DW_AT_comp_dir);
    for (Dwarf_Signed number = list.first; number < end; number++) {
        const char *name, *path = intern("");
        Dwarf_Unsigned folder, time, size;
        Dwarf_Form_Data16 *md5 = NULL;
        if (DWARF_TRY(dwarf_srclines_files_data_b, table, number, &name, &folder, &time, &size,
                      &md5) &&
            name) {
            /* Folder 0 is the build folder itself. */
            if (folder || !*build_folder)
                name = join(dwarf_line_folder(table, version, folder), name);
            path = intern(join(build_folder, name));
        }
        vec_push(&list.paths, path);
        vec_push(&list.md5s, md5 ? md5->fd_data : NULL);
    }
    return list;
}

static void normalize(struct words *paths) {
    vec_each (path, paths)
        *path = **path ? path_normalize(*path) : *path;
}

static void read_files(struct dwarf_reader *reader, Dwarf_Die unit, Dwarf_Line_Context table,
                       uint64_t version) {
    struct file_list list = list_files(unit, table, version);
    const char *build_folder = die_string(unit, DW_AT_comp_dir);
    uint64_t unit_offset = die_offset(unit);
    if (unit_is_of_lto(unit)) {
        normalize(&list.paths);
        struct path_move move = lto_paths_rename(&reader->lto_paths, &list.paths);
        build_folder = path_moved(move, intern_format("%s/", build_folder));
    }
    for (size_t i = 0; i < list.paths.count; i++)
        if (*list.paths.items[i])
            table_at(&reader->files, unit_offset, (uint64_t)list.first + i)->pointer = sources_name(
                reader->request->sources, list.paths.items[i], build_folder, list.md5s.items[i]);
    vec_free(&list.paths);
    vec_free(&list.md5s);
}

static struct words paths_of(Dwarf_Die unit) {
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    Dwarf_Line_Context table = NULL;
    if (!DWARF_TRY(dwarf_srclines_b, unit, &version, &table_count, &table))
        return (struct words){0};
    struct file_list list = list_files(unit, table, version);
    dwarf_srclines_dealloc_b(table);
    vec_free(&list.md5s);
    normalize(&list.paths);
    return list.paths;
}

void files_prepare(struct dwarf_reader *reader) {
    Dwarf_Die optimized = NULL;
    vec_each (unit, &reader->units)
        if (!optimized && unit_is_of_lto(*unit))
            optimized = *unit;
    if (!optimized)
        return;
    vec_each (unit, &reader->units) {
        if (unit_has_code(*unit) || unit_is_of_lto(*unit))
            continue;
        struct words paths = paths_of(*unit);
        vec_each (path, &paths)
            lto_paths_add(&reader->lto_paths, *path);
        vec_free(&paths);
    }
    struct words paths = paths_of(optimized);
    struct path_move move = lto_paths_rename(&reader->lto_paths, &paths);
    reader->request->sources->unmapping = (struct path_move){move.to, move.from};
    vec_free(&paths);
}

Dwarf_Line_Context files_open_table(struct dwarf_reader *reader, Dwarf_Die unit) {
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    Dwarf_Line_Context table = NULL;
    bool is_new = !table_at(&reader->loaded_units, die_offset(unit), 0)->number++;
    if (!DWARF_TRY(dwarf_srclines_b, unit, &version, &table_count, &table))
        return NULL;
    if (is_new)
        read_files(reader, unit, table, version);
    return table;
}

/* With link-time optimization, a function is declared in another unit than its code is. */
const char *files_path_of(struct dwarf_reader *reader, Dwarf_Die die, Dwarf_Half name) {
    if (!die_has(die, name))
        return intern("");
    uint64_t offset = die_unit_offset(die);
    Dwarf_Die unit = table_find(&reader->loaded_units, offset, 0) ? NULL : die_at(reader, offset);
    if (unit) {
        Dwarf_Line_Context table = files_open_table(reader, unit);
        if (table)
            dwarf_srclines_dealloc_b(table);
        dwarf_dealloc_die(unit);
    }
    const struct table_entry *file = table_find(&reader->files, offset, die_number(die, name));
    return file ? ((struct source_file *)file->pointer)->path : intern("");
}
