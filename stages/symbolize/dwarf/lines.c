/* The rows of a unit's line table. */
#include "stages/symbolize/dwarf/reader.h"

/* `end` is the row that ends the sequence. */
static void add_rows(struct unit_reader *reader, const struct unit *unit,
                     const struct table_row *first, const struct table_row *end) {
    const struct code_part *part = NULL;
    struct source_file *file = NULL;
    /* Rows at the very end describe the next function's first word. */
    for (const struct table_row *row = first; row < end && row->address < end->address; row++) {
        if (!part || row->address < part->start || row->address >= part->end)
            part = code_part_at(reader->image->request->code, row->address);
        if (row == first || row->file != row[-1].file)
            file = files_at(reader, unit, row->file).source;
        if (part && file && row[1].address >= row->address && row->line && row->line <= UINT32_MAX)
            vec_push(
                &reader->job->found.rows,
                (struct line_row){row->address, file,
                                  (uint32_t)(min_u64(row[1].address, part->end) - row->address),
                                  (uint32_t)row->line, row->column, row->discriminator, 0,
                                  row->is_statement, (uint8_t)reader->job->producer});
    }
}

static void add_removed_lines(struct unit_reader *reader, const struct unit *unit,
                              const struct table_row *first, const struct table_row *end) {
    for (const struct table_row *row = first; row < end; row++) {
        struct unit_file file = files_at(reader, unit, row->file);
        if (file.is_own && row->line && row->line <= UINT32_MAX)
            vec_push(&reader->job->found.removed_lines,
                     (struct source_line){file.source, row->line});
    }
}

void lines_read(struct unit_reader *reader, const struct unit *unit) {
    const struct debug_request *request = reader->image->request;
    reader->rows.count = 0;
    units_engine(reader, unit)->read_rows(unit, &reader->rows, &reader->reading);
    const struct table_row *first = reader->rows.items;
    vec_each (row, &reader->rows) {
        if (!row->ends_sequence)
            continue;
        /* The linker moves a discarded function to 0 or -1, from where its rows may run on into
         * real code. */
        bool is_code = code_part_at(request->code, first->address);
        if (is_code && debug_request_wants(request, first->address, row->address))
            add_rows(reader, unit, first, row);
        else if (!is_code && request->wants_definitions)
            add_removed_lines(reader, unit, first, row);
        first = row + 1;
    }
}
