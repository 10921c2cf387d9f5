/* Rows of names and numbers as an aligned table, CSV or JSON. */
#ifndef TRACEMILL_REPORT_ASK_GRID_H
#define TRACEMILL_REPORT_ASK_GRID_H

#include "pipeline/cli/option_types.h"
#include "stages/report/output/sink.h"

enum cell_kind { CELL_TEXT, CELL_COUNT, CELL_REAL, CELL_PERCENT };

struct grid_column {
    const char *name;
    enum cell_kind kind;
    bool is_change;
};

struct cell {
    const char *text;
    double number; /* NAN if there is none */
};

struct grid {
    VEC(struct grid_column) columns; /* those of text first */
    size_t row_count;
    struct cell (*cell)(const void *context, size_t row, size_t column);
    const void *context;
};

void grid_write(const struct grid *grid, enum table_format format, struct sink *out);
/* As a table shows it. */
void grid_add_number(struct text *out, struct grid_column column, double number);

#endif
