#include "stages/report/ask/grid.h"

#include "stages/report/exports/exports.h"
#include "stages/report/render/short_name.h"
#include "stages/report/render/view.h"

#include <math.h>

enum { GAP = 2 };

static uint64_t magnitude(double number) {
    return fabs(number) < 0x1p64 ? (uint64_t)round(fabs(number)) : UINT64_MAX;
}

void grid_add_number(struct text *out, struct grid_column column, double number) {
    if (isnan(number))
        return;
    if (column.kind != CELL_COUNT) {
        text_format(out, column.is_change ? "%+.2f" : "%.2f", number);
        text_add(out, column.kind == CELL_PERCENT ? "%" : "");
        return;
    }
    text_add(out, !magnitude(number) ? "" : number < 0 ? "-" : column.is_change ? "+" : "");
    text_add_grouped(out, magnitude(number));
}

/* Row 0 is the heading. Only the last name can be long without moving the others. */
static void fill_cell(const struct grid *grid, size_t row, size_t column, bool is_last,
                      struct text *out) {
    struct grid_column kind = grid->columns.items[column];
    struct cell cell = row ? grid->cell(grid->context, row - 1, column) : (struct cell){kind.name};
    struct text room = {0};
    out->size = 0;
    if (!row || kind.kind == CELL_TEXT)
        text_add_printable(out, is_last ? cell.text : short_name(cell.text, &room));
    else
        grid_add_number(out, kind, cell.number);
    text_free(&room);
}

static size_t width_of(const struct text *text) {
    size_t width = 0;
    for (size_t i = 0; i < text->size; i++)
        width += (text->data[i] & 0xc0) != 0x80;
    return width;
}

static void add_spaces(struct text *out, size_t count) {
    while (count--)
        text_add_char(out, ' ');
}

/* The names go last, as they can be of any length. */
static void write_table(const struct grid *grid, struct sink *out) {
    size_t count = grid->columns.count, names = 0;
    while (names < count && grid->columns.items[names].kind == CELL_TEXT)
        names++;
    size_t *widths = memory_zeroed(count + 1, sizeof *widths);
    struct text cell = {0};
    for (size_t row = 0; row <= grid->row_count; row++)
        for (size_t column = 0; column < count; column++) {
            fill_cell(grid, row, column, column + 1 == names, &cell);
            widths[column] = max_u64(widths[column], width_of(&cell));
        }
    for (size_t row = 0; row <= grid->row_count && sink_drain(out); row++)
        for (size_t i = 0; i < count; i++) {
            size_t column = (i + names) % count;
            fill_cell(grid, row, column, i + 1 == count, &cell);
            size_t padding = widths[column] - width_of(&cell);
            add_spaces(&out->text, column < names ? 0 : padding);
            text_add(&out->text, text_string(&cell));
            if (i + 1 == count)
                text_add_char(&out->text, '\n');
            else
                add_spaces(&out->text, GAP + (column < names ? padding : 0));
        }
    text_free(&cell);
    free(widths);
}

static void write_csv(const struct grid *grid, struct sink *out) {
    vec_each (column, &grid->columns)
        text_format(&out->text, "%s%c", column->name,
                    column == vec_last(&grid->columns) ? '\n' : ',');
    for (size_t row = 0; row < grid->row_count && sink_drain(out); row++)
        for (size_t column = 0; column < grid->columns.count; column++) {
            struct cell cell = grid->cell(grid->context, row, column);
            enum cell_kind kind = grid->columns.items[column].kind;
            if (kind == CELL_TEXT) {
                csv_add_text(&out->text, cell.text);
            } else if (kind != CELL_COUNT && !isnan(cell.number)) {
                text_format(&out->text, "%.4f", cell.number);
            } else if (!isnan(cell.number)) {
                text_add(&out->text, cell.number <= -0.5 ? "-" : "");
                text_add_decimal(&out->text, magnitude(cell.number));
            }
            text_add_char(&out->text, column + 1 == grid->columns.count ? '\n' : ',');
        }
}

static void write_json(const struct grid *grid, struct sink *out) {
    text_add_char(&out->text, '[');
    for (size_t row = 0; row < grid->row_count && sink_drain(out); row++) {
        cJSON *object = view_object(NULL, NULL);
        for (size_t i = 0; i < grid->columns.count; i++) {
            const struct grid_column *column = &grid->columns.items[i];
            struct cell cell = grid->cell(grid->context, row, i);
            if (column->kind == CELL_TEXT && !view_text(object, column->name, cell.text))
                view_verbatim(object, column->name, "");
            else if (column->kind == CELL_COUNT && cell.number >= 0)
                view_number(object, column->name, magnitude(cell.number));
            else if (column->kind != CELL_TEXT && !isnan(cell.number))
                view_real(object, column->name, round(cell.number * 1e4) / 1e4);
        }
        char *json = cJSON_PrintUnformatted(object);
        text_format(&out->text, "%s\n%s", row ? "," : "", json ? json : "null");
        cJSON_free(json);
        view_release(object);
    }
    text_add(&out->text, "\n]\n");
}

void grid_write(const struct grid *grid, enum table_format format, struct sink *out) {
    (format == TABLE_CSV ? write_csv : format == TABLE_JSON ? write_json : write_table)(grid, out);
}
