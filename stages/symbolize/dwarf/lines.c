/* The rows of a unit's line table. */
#include "stages/symbolize/dwarf/default_file.h"
#include "stages/symbolize/dwarf/reader.h"

static void add_row(struct dwarf_reader *reader, uint64_t unit_offset, Dwarf_Line line,
                    bool has_default_file, uint64_t address, uint64_t end) {
    Dwarf_Unsigned number = 0, file_number = 0;
    Dwarf_Bool is_statement = false, unused;
    Dwarf_Unsigned column = 0, discriminator = 0, isa;
    const struct code_part *part = code_part_at(reader->request->code, address);
    if (!part || end < address || !DWARF_TRY(dwarf_lineno, line, &number) || !number ||
        number > UINT32_MAX || !DWARF_TRY(dwarf_line_srcfileno, line, &file_number) ||
        !DWARF_TRY(dwarf_linebeginstatement, line, &is_statement))
        return;
    DWARF_TRY(dwarf_lineoff_b, line, &column);
    DWARF_TRY(dwarf_prologue_end_etc, line, &unused, &unused, &isa, &discriminator);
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
    if (!has_default_file && !DWARF_TRY(dwarf_line_srcfileno, line, &file_number))
        return;
    const struct table_entry *entry = table_find(&reader->files, unit_offset, file_number);
    if (entry && sources_is_own(reader->request->sources, entry->pointer) &&
        DWARF_TRY(dwarf_lineno, line, &number) && number && number <= UINT32_MAX)
        vec_push(&reader->info->removed_lines, (struct source_line){entry->pointer, number});
}

static uint64_t address_of(Dwarf_Line line) {
    Dwarf_Addr address = 0;
    return DWARF_TRY(dwarf_lineaddr, line, &address) ? address : 0;
}

static void read_rows(struct dwarf_reader *reader, uint64_t unit_offset, Dwarf_Line *lines,
                      const bool *has_default_file, size_t count) {
    for (size_t first = 0, last = 0; last < count; last++) {
        Dwarf_Bool ends = false;
        if (!DWARF_TRY(dwarf_lineendsequence, lines[last], &ends) || !ends)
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
    Dwarf_Line_Context table = files_open_table(reader, unit);
    Dwarf_Line *lines;
    Dwarf_Signed count;
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    if (!table)
        return;
    if (DWARF_TRY(dwarf_srclines_from_linecontext, table, &lines, &count) && count > 0) {
        bool *has_default_file = memory_zeroed((size_t)count, sizeof(bool));
        if (DWARF_TRY(dwarf_srclines_version, table, &version, &table_count) && version == 5)
            find_default_file_rows(dwarf_file_line_table(&reader->file, unit), has_default_file,
                                   (size_t)count);
        read_rows(reader, die_offset(unit), lines, has_default_file, (size_t)count);
        free(has_default_file);
    }
    dwarf_srclines_dealloc_b(table);
}
