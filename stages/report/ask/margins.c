#include "stages/report/ask/margins.h"

#include "stages/report/ask/grid.h"

static const double HOT_PERCENT = 5;

struct column {
    struct figure figure;
    bool is_share;
    int width;
};

void margined_end_line(struct margined *page, const struct row *row, const char *mark) {
    vec_push(&page->lines, (struct margin){row, mark, page->text.size});
}

static const char *cell_of(const struct margined *page, const struct column *column,
                           const struct margin *line, struct text *room) {
    if (line->mark && !column->is_share && column->figure.part == page->runs)
        return line->mark;
    double value = column->is_share ? figure_share(&column->figure, line->row, &page->total)
                                    : figure_value(&column->figure, line->row);
    room->size = 0;
    if (value > 0)
        grid_add_number(
            room, (struct grid_column){NULL, column->is_share ? CELL_PERCENT : CELL_COUNT}, value);
    return text_string(room);
}

static const char *heading_of(const struct column *column) {
    return column->is_share ? "percent" : column->figure.name;
}

static int width_of(const struct margined *page, const struct column *column, struct text *room) {
    size_t width = 0;
    vec_each (line, &page->lines)
        width = max_u64(width, strlen(cell_of(page, column, line, room)));
    return width ? (int)max_u64(width, strlen(heading_of(column))) : 0;
}

void margined_write(struct margined *page, const struct palette *palette, struct sink *out) {
    struct figure_list figures = figures_of_answer(&page->answer);
    VEC(struct column) columns = {0};
    if (figures.count)
        vec_push(&columns, (struct column){*figures.items, true});
    vec_push(&columns, (struct column){{"runs", NULL, page->runs}});
    vec_each (figure, &figures)
        if (figure->use & IN_MARGIN)
            vec_push(&columns, (struct column){*figure});
    struct text room = {0};
    text_add(&out->text, palette->quiet);
    vec_each (column, &columns)
        if ((column->width = width_of(page, column, &room)))
            text_format(&out->text, " %*s", column->width, heading_of(column));
    text_format(&out->text, "%s\n", palette->end);

    size_t start = 0;
    vec_each (line, &page->lines) {
        bool is_hot = figure_share(&columns.items->figure, line->row, &page->total) >= HOT_PERCENT;
        text_add(&out->text, is_hot ? palette->alarm : line->mark ? palette->notice : "");
        vec_each (column, &columns)
            if (column->width)
                text_format(&out->text, " %*s", column->width, cell_of(page, column, line, &room));
        text_format(&out->text, "%s ", is_hot || line->mark ? palette->end : "");
        text_add_bytes(&out->text, page->text.data + start, line->end - start);
        text_add_char(&out->text, '\n');
        start = line->end;
        sink_drain(out);
    }
    page->lines.count = page->text.size = 0;
    text_free(&room);
    vec_free(&columns);
    vec_free(&figures);
}

void margined_free(struct margined *page) {
    answer_free(&page->answer);
    text_free(&page->text);
    vec_free(&page->lines);
}
