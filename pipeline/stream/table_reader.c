#include "pipeline/stream/table_reader.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/call_filter.h"
#include "pipeline/stream/columns.h"
#include "pipeline/stream/framing.h"

struct strings {
    const char **items;
    size_t count, capacity;
};

/* A section of strings that the table uses. */
struct slot {
    const struct strings *strings;
    uint64_t next;
};

struct table_reader {
    struct table string_sections; /* by name */
    struct section_opener opener;
    struct column_coder coder;

    /* The open table. */
    const struct record_layout *layout;
    struct column columns[MOST_COLUMNS];
    struct strings lists[MOST_COLUMNS];
    size_t column_count, row;
    struct cursor bytes;
    struct text unfiltered;
    VEC(uint64_t) values;
    VEC(struct slot) slots;
};

struct table_reader *table_reader_new(void) {
    return memory_zeroed(1, sizeof(struct table_reader));
}

static bool open_strings(struct table_reader *reader, const struct stream_section *section) {
    if (table_find(&reader->string_sections, section->name.low, section->name.high))
        return true;
    struct bytes content;
    if (!section_open(&reader->opener, section, &content))
        return false;
    struct strings *strings = memory_zeroed(1, sizeof *strings);
    table_at(&reader->string_sections, section->name.low, section->name.high)->pointer = strings;
    for (struct cursor cursor = cursor_over(content); cursor.left;) {
        struct bytes string = cursor_string(&cursor);
        if (!string.size || cursor.overrun)
            return false;
        vec_push(strings, intern_bytes(string));
    }
    return true;
}

static bool read_slots(struct table_reader *reader, struct cursor *cursor) {
    reader->slots.count = 0;
    for (uint64_t count = take_varint(cursor); count; count--) {
        struct section_name name = section_name_take(cursor);
        const struct table_entry *entry = table_find(&reader->string_sections, name.low, name.high);
        if (!entry || cursor->overrun)
            return false;
        vec_push(&reader->slots, (struct slot){entry->pointer});
    }
    return true;
}

static bool read_list(struct table_reader *reader, struct cursor *cursor, size_t rows,
                      struct strings *list) {
    uint64_t count = take_varint(cursor);
    if (count > rows)
        return false;
    list->count = 0;
    vec_push(list, intern(""));
    for (; count; count--) {
        uint64_t index = take_varint(cursor);
        if (index >= reader->slots.count)
            return false;
        struct slot *slot = &reader->slots.items[index];
        slot->next += unzigzag(take_varint(cursor));
        if (slot->next >= slot->strings->count)
            return false;
        vec_push(list, slot->strings->items[slot->next++]);
    }
    return !cursor->overrun;
}

static bool read_columns(struct table_reader *reader, struct cursor *cursor, size_t rows) {
    struct cursor lists = cursor_over(cursor_take(cursor, take_varint(cursor)));
    struct bytes codes[MOST_COLUMNS];
    size_t stride = rows | 8; /* no power of two, which would crowd one set of the cache */
    vec_reserve(&reader->values, reader->column_count * stride);
    for (size_t i = 0; i < reader->column_count; i++) {
        uint64_t kind = take_varint(cursor), method = take_varint(cursor);
        if (kind > COLUMN_CODE_SIZES || method >= METHOD_COUNT ||
            (i < reader->layout->field_count &&
             min_u64(kind, COLUMN_SIZES) != column_kind_of(&reader->layout->fields[i])) ||
            (kind == COLUMN_STRINGS && !read_list(reader, &lists, rows, &reader->lists[i])))
            return false;
        reader->columns[i] =
            (struct column){(enum column_kind)kind, (enum column_method)method, take_varint(cursor),
                            reader->values.items + i * stride};
        codes[i] = cursor_take(cursor, take_varint(cursor));
    }
    return !cursor->overrun &&
           columns_decode(&reader->coder, reader->columns, codes, reader->column_count, rows);
}

/* Whether every string is in its list, and the sizes add up to the bytes that are left. */
static bool values_fit(const struct table_reader *reader, size_t rows) {
    uint64_t size = 0;
    for (size_t i = 0; i < reader->column_count; i++) {
        const struct column *column = &reader->columns[i];
        bool is_beyond = false;
        for (size_t row = 0; column->kind == COLUMN_STRINGS && row < rows; row++)
            is_beyond |= column->values[row] >= reader->lists[i].count;
        for (size_t row = 0; column_has_sizes(column) && row < rows; row++)
            size = span_end(size, column->values[row]);
        if (is_beyond)
            return false;
    }
    return size == reader->bytes.left;
}

static void undo_call_filter(struct table_reader *reader, size_t rows) {
    uint32_t positions[MOST_COLUMNS] = {0};
    reader->unfiltered.size = 0;
    text_add_bytes(&reader->unfiltered, reader->bytes.next, reader->bytes.left);
    reader->bytes = cursor_over(text_bytes(&reader->unfiltered));
    uint8_t *at = (uint8_t *)reader->unfiltered.data;
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < reader->column_count; i++) {
            const struct column *column = &reader->columns[i];
            if (column->kind == COLUMN_CODE_SIZES)
                call_filter(at, column->values[row], &positions[i], true);
            if (column_has_sizes(column))
                at += column->values[row];
        }
    }
}

bool table_reader_open(struct table_reader *reader, const struct stream_section *section,
                       size_t *rows) {
    *rows = 0;
    if (section->flags & SECTION_STRINGS)
        return open_strings(reader, section);
    struct bytes content;
    if (!section_open(&reader->opener, section, &content))
        return false;
    struct cursor cursor = cursor_over(content);
    *rows = take_varint(&cursor);
    reader->column_count = take_varint(&cursor);
    reader->layout = record_layout(section->type);
    reader->row = 0;
    if (!*rows || *rows > MOST_ROWS || reader->column_count > MOST_COLUMNS ||
        !read_slots(reader, &cursor) || !read_columns(reader, &cursor, *rows))
        return false;
    reader->bytes = cursor;
    if (!values_fit(reader, *rows))
        return false;
    bool has_code = false;
    for (size_t i = 0; i < reader->column_count; i++)
        has_code |= reader->columns[i].kind == COLUMN_CODE_SIZES;
    if (has_code && cursor.left)
        undo_call_filter(reader, *rows);
    return true;
}

/* Fields that an older writer lacked read as zero; those that a newer one added are ignored. */
void table_reader_next(struct table_reader *reader, void *fields) {
    const struct field *layout = reader->layout->fields;
    size_t row = reader->row++, known = reader->layout->field_count,
           shared = min_u64(known, reader->column_count);
    for (size_t i = 0; i < shared; i++) {
        uint64_t value = reader->columns[i].values[row];
        if (layout[i].kind == FIELD_STRING)
            *field_string(&layout[i], fields) = reader->lists[i].items[value];
        else if (layout[i].kind == FIELD_BYTES)
            *field_bytes(&layout[i], fields) = cursor_take(&reader->bytes, value);
        else
            field_set(&layout[i], fields, value);
    }
    for (size_t i = shared; i < reader->column_count; i++)
        if (column_has_sizes(&reader->columns[i]))
            cursor_take(&reader->bytes, reader->columns[i].values[row]);
    for (size_t i = shared; i < known; i++) {
        if (layout[i].kind == FIELD_STRING)
            *field_string(&layout[i], fields) = intern("");
        else if (layout[i].kind == FIELD_BYTES)
            *field_bytes(&layout[i], fields) = (struct bytes){0};
        else
            field_set(&layout[i], fields, 0);
    }
}

void table_reader_free(struct table_reader *reader) {
    if (!reader)
        return;
    for (struct table_entry *entry = NULL; (entry = table_next(&reader->string_sections, entry));)
        vec_free((struct strings *)entry->pointer);
    table_free_pointers(&reader->string_sections);
    for (size_t i = 0; i < MOST_COLUMNS; i++)
        vec_free(&reader->lists[i]);
    section_opener_free(&reader->opener);
    column_coder_free(&reader->coder);
    text_free(&reader->unfiltered);
    vec_free(&reader->values);
    vec_free(&reader->slots);
    free(reader);
}
