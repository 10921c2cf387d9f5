/* Turns a column of a table into small codes, and back. A value is coded against a guess, which its
 * column's method makes from the rows before and from one other column. */
#ifndef TRACEMILL_STREAM_COLUMNS_H
#define TRACEMILL_STREAM_COLUMNS_H

#include "pipeline/base/text.h"
#include "pipeline/stream/record.h"

enum { MOST_ROWS = 1 << 16, MOST_COLUMNS = 64 };

/* These values are stored. */
enum column_kind {
    COLUMN_NUMBERS,
    COLUMN_STRINGS, /* 0 is the empty one; the others are numbered in the order of their first use
                     */
    COLUMN_SIZES,   /* of a field of bytes */
    COLUMN_CODE_SIZES, /* of one that has been through call_filter() */
};

static inline enum column_kind column_kind_of(const struct field *field) {
    return field->kind == FIELD_STRING  ? COLUMN_STRINGS
           : field->kind == FIELD_BYTES ? COLUMN_SIZES
                                        : COLUMN_NUMBERS;
}

enum column_method {
    METHOD_PLAIN,
    METHOD_DELTA,      /* the difference from the row before */
    METHOD_DELTA_LIKE, /* the difference from the last row that was alike in the other column */
    METHOD_SAME_LIKE,  /* 0 if it is as in that row */
    METHOD_BESIDE,     /* 0, or the difference from the other column */
    METHOD_AFTER,      /* the difference from the row before plus its other column */
    METHOD_COUNT
};

struct column {
    enum column_kind kind;
    enum column_method method;
    size_t other;
    uint64_t *values;
};

static inline bool column_has_sizes(const struct column *column) {
    return column->kind == COLUMN_SIZES || column->kind == COLUMN_CODE_SIZES;
}

/* A zeroed one is ready. */
struct column_coder {
    uint64_t *last; /* for each value of the other column; all 0 between calls */
    uint64_t *codes;
};

/* Picks each column's method by trying them on some rows. `is_key` has a bit for each column that
 * is worth trying as the other. */
void columns_choose(struct column_coder *coder, struct column *columns, size_t count, size_t rows,
                    uint64_t is_key);
void column_encode(struct column_coder *coder, const struct column *columns, size_t index,
                   size_t rows, struct text *out);
/* Fills in the values from each column's codes. False if they or the methods are damaged. */
bool columns_decode(struct column_coder *coder, const struct column *columns,
                    const struct bytes *codes, size_t count, size_t rows);
void column_coder_free(struct column_coder *coder);

#endif
