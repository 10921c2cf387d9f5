#include "pipeline/stream/columns.h"

#include "pipeline/stream/framing.h"

enum { LIKE_COUNT = 1 << 16, LEAST_TRIAL_ROWS = 32, TRIAL_ROWS = 2048 };

enum string_code { STRING_AS_GUESSED, STRING_NEXT_NEW, STRING_NUMBER_0 };

static bool is_like(enum column_method method) {
    return method == METHOD_DELTA_LIKE || method == METHOD_SAME_LIKE;
}

/* Moves `favourite` to the front of the numbers, and back. */
static inline uint64_t promote(uint64_t value, uint64_t favourite) {
    return value == favourite ? 0 : value + (value < favourite);
}

static inline uint64_t demote(uint64_t code, uint64_t favourite) {
    return code ? code - (code <= favourite) : favourite;
}

static uint64_t *last_values(struct column_coder *coder) {
    if (!coder->last)
        coder->last = memory_zeroed(LIKE_COUNT, sizeof *coder->last);
    return coder->last;
}

static void forget(struct column_coder *coder, const uint64_t *other, size_t rows) {
    if (rows > LIKE_COUNT / 8)
        memset(coder->last, 0, LIKE_COUNT * sizeof *coder->last);
    else
        for (size_t row = 0; row < rows; row++)
            coder->last[other[row] % LIKE_COUNT] = 0;
}

/* Leaves the codes in the coder. */
static void make_codes(struct column_coder *coder, const struct column *columns, size_t index,
                       size_t rows) {
    if (!coder->codes)
        coder->codes = memory_resize(NULL, MOST_ROWS, sizeof *coder->codes);
    const struct column *column = &columns[index];
    const uint64_t *values = column->values, *other = columns[column->other].values;
    uint64_t *codes = coder->codes;

    /* First each row's guess. */
    codes[0] = 0;
    if (is_like(column->method)) {
        uint64_t *last = last_values(coder);
        for (size_t row = 0; row < rows; row++) {
            codes[row] = last[other[row] % LIKE_COUNT];
            last[other[row] % LIKE_COUNT] = values[row];
        }
        forget(coder, other, rows);
    } else if (column->method == METHOD_AFTER) {
        for (size_t row = 1; row < rows; row++)
            codes[row] = values[row - 1] + other[row - 1];
    } else if (column->method == METHOD_DELTA) {
        memcpy(codes + 1, values, (rows - 1) * sizeof *codes);
    }

    if (column->kind == COLUMN_STRINGS) {
        for (uint64_t row = 0, next = 1; row < rows; row++) {
            uint64_t value = values[row];
            codes[row] = value == codes[row] ? STRING_AS_GUESSED
                         : value == next     ? STRING_NEXT_NEW
                                             : STRING_NUMBER_0 + value;
            next += value == next;
        }
    } else if (column->method == METHOD_PLAIN) {
        memcpy(codes, values, rows * sizeof *codes);
    } else if (column->method == METHOD_SAME_LIKE) {
        for (size_t row = 0; row < rows; row++)
            codes[row] = promote(values[row], codes[row]);
    } else if (column->method == METHOD_BESIDE) {
        for (size_t row = 0; row < rows; row++)
            codes[row] = promote(zigzag(values[row] - other[row]), zigzag(0 - other[row]));
    } else {
        for (size_t row = 0; row < rows; row++)
            codes[row] = zigzag(values[row] - codes[row]);
    }
}

/* In sixteenths of a bit, and in integers so that every machine makes the same choice. */
static uint64_t rough_log2(uint64_t value) {
    unsigned whole = 63 - (unsigned)__builtin_clzll(value);
    return whole * 16 + ((value << 4 >> whole) & 15);
}

/* The entropy of the codes' bytes. */
static uint64_t cost_of(const uint64_t *codes, size_t rows) {
    uint32_t counts[256] = {0};
    uint64_t total = 0, cost = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t code = codes[row];
        for (; code >= 0x80; code >>= 7, total++)
            counts[(uint8_t)(code | 0x80)]++;
        counts[code]++;
    }
    uint64_t log_total = rough_log2(total + rows);
    for (size_t byte = 0; byte < COUNT_OF(counts); byte++)
        if (counts[byte])
            cost += counts[byte] * (log_total - rough_log2(counts[byte]) + 1);
    return cost;
}

/* So that decoding can go from left to right, leaving METHOD_AFTER for last. */
static bool is_allowed(const struct column *columns, size_t count, size_t index) {
    const struct column *column = &columns[index];
    if (column->other >= count ||
        (column->kind == COLUMN_STRINGS && column->method != METHOD_DELTA &&
         column->method != METHOD_SAME_LIKE))
        return false;
    if (column->method == METHOD_PLAIN || column->method == METHOD_DELTA)
        return true;
    if (column->method == METHOD_AFTER)
        return column->other > index && columns[column->other].method != METHOD_AFTER;
    return column->other < index && columns[column->other].method != METHOD_AFTER;
}

static bool is_constant(const uint64_t *values, size_t rows) {
    return memcmp(values, values + 1, (rows - 1) * sizeof *values) == 0;
}

void columns_choose(struct column_coder *coder, struct column *columns, size_t count, size_t rows,
                    uint64_t is_key) {
    rows = min_u64(rows, TRIAL_ROWS);
    uint64_t varies = 0, is_added = 0;
    for (size_t i = 0; i < count; i++) {
        columns[i].method = METHOD_DELTA;
        columns[i].other = 0;
        varies |= (uint64_t)!is_constant(columns[i].values, rows) << i;
    }
    for (size_t i = 0; rows >= LEAST_TRIAL_ROWS && i < count; i++) {
        struct column *column = &columns[i], best = *column;
        uint64_t least = UINT64_MAX;
        for (column->method = 0; varies >> i & 1 && column->method < METHOD_COUNT;
             column->method++) {
            bool has_other = column->method > METHOD_DELTA;
            for (column->other = 0; column->other < (has_other ? count : 1); column->other++) {
                if (!is_allowed(columns, count, i) ||
                    (has_other && !((is_key & varies) >> column->other & 1)) ||
                    (has_other && !is_like(column->method) &&
                     columns[column->other].kind != COLUMN_NUMBERS) ||
                    (column->method == METHOD_AFTER && is_added))
                    continue;
                make_codes(coder, columns, i, rows);
                uint64_t cost = cost_of(coder->codes, rows);
                if (cost < least) {
                    /* A later method must be clearly better: plainer codes repeat more often. */
                    least = cost - cost / 8;
                    best = *column;
                }
            }
        }
        *column = best;
        is_added |= best.method == METHOD_AFTER;
    }
}

void column_encode(struct column_coder *coder, const struct column *columns, size_t index,
                   size_t rows, struct text *out) {
    make_codes(coder, columns, index, rows);
    const uint64_t *codes = coder->codes;
    while (rows && !codes[rows - 1])
        rows--;
    uint8_t *start = (uint8_t *)text_reserve(out, rows * VARINT_MAX_SIZE), *at = start;
    for (size_t row = 0; row < rows; row++)
        at = store_varint(at, codes[row]);
    out->size += (size_t)(at - start);
}

static bool read_codes(struct bytes bytes, uint64_t *codes, size_t rows) {
    const uint8_t *at = bytes.data;
    size_t row = 0, used = 0;
    /* With its last code whole, none can run past the end. */
    if (bytes.size && at[bytes.size - 1] >= 0x80)
        return false;
    for (; used < bytes.size && row < rows; row++) {
        uint64_t byte = at[used++], code = byte & 0x7f;
        for (unsigned shift = 7; byte >= 0x80; shift += 7) {
            byte = at[used++];
            code |= (byte & 0x7f) << (shift & 63);
        }
        codes[row] = code;
    }
    memset(codes + row, 0, (rows - row) * sizeof *codes);
    return used == bytes.size;
}

static inline uint64_t string_of(uint64_t code, uint64_t guess, uint64_t *next) {
    uint64_t value = code == STRING_NEXT_NEW ? *next : code - STRING_NUMBER_0;
    *next += code == STRING_NEXT_NEW;
    return code == STRING_AS_GUESSED ? guess : value;
}

static void decode_like(uint64_t *last, const struct column *column, const uint64_t *other,
                        size_t rows) {
    uint64_t *values = column->values, next = 1;
    bool is_strings = column->kind == COLUMN_STRINGS, is_same = column->method == METHOD_SAME_LIKE;
    for (size_t row = 0; row < rows; row++) {
        uint64_t *guess = &last[other[row] % LIKE_COUNT], code = values[row];
        values[row] = *guess = is_strings ? string_of(code, *guess, &next)
                               : is_same  ? demote(code, *guess)
                                          : *guess + unzigzag(code);
    }
}

/* Turns the codes into values, in place. */
static void decode(struct column_coder *coder, const struct column *column, const uint64_t *other,
                   size_t rows) {
    uint64_t *values = column->values, guess = 0, next = 1;
    if (is_like(column->method)) {
        decode_like(last_values(coder), column, other, rows);
        forget(coder, other, rows);
    } else if (column->kind == COLUMN_STRINGS) {
        for (size_t row = 0; row < rows; row++)
            values[row] = guess = string_of(values[row], guess, &next);
    } else if (column->method == METHOD_DELTA) {
        for (size_t row = 0; row < rows; row++)
            values[row] = guess += unzigzag(values[row]);
    } else if (column->method == METHOD_BESIDE) {
        for (size_t row = 0; row < rows; row++)
            values[row] = other[row] + unzigzag(demote(values[row], zigzag(0 - other[row])));
    } else if (column->method == METHOD_AFTER) {
        for (size_t row = 0; row < rows; row++) {
            values[row] = guess + unzigzag(values[row]);
            guess = values[row] + other[row];
        }
    }
}

bool columns_decode(struct column_coder *coder, const struct column *columns,
                    const struct bytes *codes, size_t count, size_t rows) {
    for (size_t i = 0; i < count; i++) {
        if (!is_allowed(columns, count, i) || !read_codes(codes[i], columns[i].values, rows))
            return false;
        if (columns[i].method != METHOD_AFTER)
            decode(coder, &columns[i], columns[columns[i].other].values, rows);
    }
    for (size_t i = 0; i < count; i++)
        if (columns[i].method == METHOD_AFTER)
            decode(coder, &columns[i], columns[columns[i].other].values, rows);
    return true;
}

void column_coder_free(struct column_coder *coder) {
    free(coder->last);
    free(coder->codes);
}
