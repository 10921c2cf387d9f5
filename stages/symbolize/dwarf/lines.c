/* Line tables: the files of a unit, and its rows. */
#include "pipeline/base/intern.h"
#include "stages/symbolize/dwarf/default_file.h"
#include "stages/symbolize/dwarf/reader.h"

static const char *join(const char *folder, const char *name) {
    return name[0] == '/' || !folder || !*folder ? name : intern_format("%s/%s", folder, name);
}

static void read_files(struct dwarf_reader *reader, Dwarf_Die unit, Dwarf_Line_Context table,
                       uint64_t version) {
    Dwarf_Signed first, count, end;
    if (dwarf_srclines_files_indexes(table, &first, &count, &end, NULL) != DW_DLV_OK)
        return;
    const char *build_folder = die_string(unit, DW_AT_comp_dir);
    uint64_t unit_offset = die_offset(unit);
    for (Dwarf_Signed number = first; number < end; number++) {
        const char *name;
        Dwarf_Unsigned folder, time, size;
        Dwarf_Form_Data16 *md5 = NULL;
        if (dwarf_srclines_files_data_b(table, number, &name, &folder, &time, &size, &md5, NULL) !=
                DW_DLV_OK ||
            !name)
            continue;
        /* Folder 0 is the build folder itself. */
        if (folder || !*build_folder)
            name = join(dwarf_line_folder(table, version, folder), name);
        table_at(&reader->files, unit_offset, (uint64_t)number)->pointer = sources_name(
            reader->request->sources, join(build_folder, name), md5 ? md5->fd_data : NULL);
    }
}

/* NULL if the unit has none. */
static Dwarf_Line_Context open_table(struct dwarf_reader *reader, Dwarf_Die unit) {
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    Dwarf_Line_Context table = NULL;
    struct table_entry *loaded = table_at(&reader->loaded_units, die_offset(unit), 0);
    bool is_new = !loaded->number;
    loaded->number = true;
    if (dwarf_srclines_b(unit, &version, &table_count, &table, NULL) != DW_DLV_OK)
        return NULL;
    if (is_new)
        read_files(reader, unit, table, version);
    return table;
}

/* With link-time optimization, a function is declared in another unit than its code is. */
const char *lines_file_of(struct dwarf_reader *reader, Dwarf_Die die, Dwarf_Half name) {
    Dwarf_Off offset;
    if (!die_has(die, name) || dwarf_CU_dieoffset_given_die(die, &offset, NULL) != DW_DLV_OK)
        return intern("");
    Dwarf_Die unit = table_find(&reader->loaded_units, offset, 0) ? NULL : die_at(reader, offset);
    if (unit) {
        Dwarf_Line_Context table = open_table(reader, unit);
        if (table)
            dwarf_srclines_dealloc_b(table);
        dwarf_dealloc_die(unit);
    }
    const struct table_entry *file = table_find(&reader->files, offset, die_number(die, name));
    return file ? ((struct source_file *)file->pointer)->path : intern("");
}

static void add_row(struct dwarf_reader *reader, uint64_t unit_offset, Dwarf_Line line,
                    bool has_default_file, uint64_t address, uint64_t end) {
    Dwarf_Unsigned number = 0, file_number = 0;
    Dwarf_Bool is_statement = false, unused;
    Dwarf_Unsigned column = 0, discriminator = 0, isa;
    const struct code_part *part = code_part_at(reader->request->code, address);
    if (!part || end < address || dwarf_lineno(line, &number, NULL) != DW_DLV_OK || !number ||
        number > UINT32_MAX || dwarf_line_srcfileno(line, &file_number, NULL) != DW_DLV_OK ||
        dwarf_linebeginstatement(line, &is_statement, NULL) != DW_DLV_OK)
        return;
    dwarf_lineoff_b(line, &column, NULL);
    dwarf_prologue_end_etc(line, &unused, &unused, &isa, &discriminator, NULL);
    const struct table_entry *file =
        table_find(&reader->files, unit_offset, has_default_file ? 1 : file_number);
    if (file)
        vec_push(&reader->info->rows,
                 (struct line_row){address, min_u64(end, part->end) - address, file->pointer,
                                   (uint32_t)number, (uint32_t)reader->info->rows.count,
                                   is_statement, (uint8_t)reader->producer, (uint32_t)column,
                                   (uint32_t)discriminator});
}

static void add_removed_line(struct dwarf_reader *reader, uint64_t unit_offset, Dwarf_Line line,
                             bool has_default_file) {
    Dwarf_Unsigned number = 0, file_number = 1;
    if (!has_default_file && dwarf_line_srcfileno(line, &file_number, NULL) != DW_DLV_OK)
        return;
    const struct table_entry *entry = table_find(&reader->files, unit_offset, file_number);
    if (entry && sources_is_own(reader->request->sources, entry->pointer) &&
        dwarf_lineno(line, &number, NULL) == DW_DLV_OK && number && number <= UINT32_MAX)
        vec_push(&reader->info->removed_lines, (struct source_line){entry->pointer, number});
}

static uint64_t address_of(Dwarf_Line line) {
    Dwarf_Addr address = 0;
    return dwarf_lineaddr(line, &address, NULL) == DW_DLV_OK ? address : 0;
}

static void read_rows(struct dwarf_reader *reader, uint64_t unit_offset, Dwarf_Line *lines,
                      const bool *has_default_file, size_t count) {
    for (size_t first = 0, last = 0; last < count; last++) {
        Dwarf_Bool ends = false;
        if (dwarf_lineendsequence(lines[last], &ends, NULL) != DW_DLV_OK || !ends)
            continue;
        /* The linker moves a discarded function to 0 or -1, from where its rows may run on into
         * real code. Rows at the very end describe the next function's first word. */
        uint64_t end = address_of(lines[last]);
        if (code_part_at(reader->request->code, address_of(lines[first])))
            for (size_t i = first; i < last && address_of(lines[i]) < end; i++)
                add_row(reader, unit_offset, lines[i], has_default_file[i], address_of(lines[i]),
                        address_of(lines[i + 1]));
        else if (reader->request->wants_definitions)
            for (size_t i = first; i < last; i++)
                add_removed_line(reader, unit_offset, lines[i], has_default_file[i]);
        first = last + 1;
    }
}

void lines_read(struct dwarf_reader *reader, Dwarf_Die unit) {
    Dwarf_Line_Context table = open_table(reader, unit);
    Dwarf_Line *lines;
    Dwarf_Signed count;
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    if (!table)
        return;
    if (dwarf_srclines_from_linecontext(table, &lines, &count, NULL) == DW_DLV_OK && count > 0) {
        bool *has_default_file = memory_zeroed((size_t)count, sizeof(bool));
        if (dwarf_srclines_version(table, &version, &table_count, NULL) == DW_DLV_OK &&
            version == 5)
            find_default_file_rows(dwarf_file_line_table(&reader->file, unit), has_default_file,
                                   (size_t)count);
        read_rows(reader, die_offset(unit), lines, has_default_file, (size_t)count);
        free(has_default_file);
    }
    dwarf_srclines_dealloc_b(table);
}
