#include "stages/symbolize/line_records.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/merge_sort.h"
#include "pipeline/image/names.h"

static int compare_row_keys(const void *left, const void *right) {
    const struct line_row *a = left, *b = right;
    if (a->size != b->size)
        return compare_u64(a->size, b->size);
    if (a->file != b->file)
        return strcmp(a->file->path, b->file->path);
    return a->line != b->line ? compare_u64(a->line, b->line) : compare_u64(a->column, b->column);
}

static void sort_rows(struct line_row *rows, size_t count) {
    enum { FEW = 16 };
    if (count > FEW) {
        merge_sort(rows, count, sizeof *rows, 0, compare_row_keys);
        return;
    }
    for (size_t i = 1, at; i < count; i++) {
        struct line_row row = rows[i];
        for (at = i; at && compare_row_keys(&rows[at - 1], &row) > 0; at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
}

/* Rows that arrive distinct and in the order of their keys save the next stage a long sort. */
static void write_rows_at(const char *identity, struct line_row *rows, size_t count,
                          struct writer *out) {
    for (size_t i = 0; i < count; i++)
        rows[i].order = (uint32_t)i;
    sort_rows(rows, count);
    for (struct line_row *row = rows; row < rows + count; row++) {
        row->file->last_line = max_u64(row->file->last_line, row->line);
        if (row + 1 < rows + count && compare_row_keys(row, row + 1) == 0)
            row[1].is_statement |= row->is_statement;
        else if (row->size || row->is_statement)
            writer_put_interned(
                out, RECORD_ROW,
                &(struct row_record){identity, row->address, .size = record_small(row->size),
                                     .file = row->file->path, .line = row->line,
                                     .is_statement = row->is_statement, .column = row->column,
                                     .view = row->order, .discriminator = row->discriminator});
    }
}

static bool is_wanted(const struct line_records *lines, uint64_t address) {
    return lines->wants_untouched || address_set_has(lines->touched_functions, address);
}

void line_records_write_rows(const struct line_records *lines, struct writer *out) {
    struct line_row *rows = lines->debug->rows.items;
    for (size_t first = 0, end = 0; first < lines->debug->rows.count; first = end) {
        while (end < lines->debug->rows.count && rows[end].address == rows[first].address)
            end++;
        if (is_wanted(lines, rows[first].address))
            write_rows_at(lines->identity, rows + first, end - first, out);
    }
}

/* The demangled names of the templates in system headers would be most of a profile, and are shown
 * only where they were touched. The others are left empty, and `origin` stands for them. */
static void name_functions(const struct line_records *lines) {
    struct debug_info *debug = lines->debug;
    struct table touched = {0};
    vec_each (copy, &debug->inlined) {
        if (copy->function->is_shown || !address_set_has(lines->touched_functions, copy->address))
            continue;
        copy->function->is_shown = true;
        table_at(&touched, table_key(copy->function->declared.origin), 0);
    }
    vec_each (each, &debug->inlined_functions) {
        struct inlined_function *function = *each;
        const struct declaration *declared = &function->declared;
        const char *symbol = name_symbol_of(declared->name, declared->origin);
        function->is_shown =
            !name_is_mangled(symbol) || table_find(&touched, table_key(declared->origin), 0) ||
            (lines->wants_untouched &&
             sources_is_own(lines->sources, sources_at(lines->sources, declared->file)));
        function->shown_name = function->is_shown ? symbol : intern("");
        demangler_want(lines->demangler, function->shown_name);
    }
    demangler_run(lines->demangler, lines->sources->options->jobs);
    vec_each (each, &debug->inlined_functions)
        (*each)->shown_name = demangler_name(lines->demangler, (*each)->shown_name);
    table_free(&touched);
}

void line_records_write_inlined(const struct line_records *lines, struct writer *out) {
    name_functions(lines);
    vec_each (copy, &lines->debug->inlined) {
        const struct declaration *declared = &copy->function->declared;
        if (is_wanted(lines, copy->address))
            writer_put_interned(out, RECORD_INLINED,
                                &(struct inlined_record){
                                    lines->identity, copy->address, .depth = copy->depth,
                                    .size = record_small(copy->size), .origin = declared->origin,
                                    .call_file = copy->call_file, .call_line = copy->call_line,
                                    .name = copy->function->shown_name, .file = declared->file,
                                    .line = record_small(declared->line), .entry = copy->entry,
                                    .call_column = copy->call_column});
    }
}
