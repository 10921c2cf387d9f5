#include "pipeline/stream/table_writer.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/call_filter.h"
#include "pipeline/stream/columns.h"
#include "pipeline/stream/framing.h"
#include "pipeline/stream/section.h"

#include <assert.h>

enum {
    FULL_SIZE = 4 << 20, /* of a section's strings, or of a table's fields of bytes */
    /* Columns that are a power of two apart would all compete for one set of the cache. */
    COLUMN_PADDING = 8,
    FIRST_ROOM = MOST_ROWS / 256,
    GROWTH = 16,
};

/* The distinct strings of a column. */
struct string_list {
    VEC(const char *) strings;
    struct table numbers;
    const char *last;
    uint64_t last_number;
};

struct draft {
    enum record_type type;
    const struct record_layout *layout;
    bool is_by_image;
    const char *image;
    size_t rows, room;
    uint64_t *values; /* by column, each with `room` rows and the padding */
    struct string_list lists[MOST_COLUMNS];
    struct text bytes;        /* of all its fields of bytes, by row */
    const struct field *code; /* the one of those that holds machine code, or NULL */
    uint32_t code_position;
};

struct string_section {
    struct section_name name;
    const char *image;
};

struct table_writer {
    section_sink *sink;
    void *context;
    struct draft *drafts[RECORD_TYPE_LIMIT];
    VEC(struct string_section) string_sections;
    /* A string's first place, and by string and image those that other images gave it. A place is
     * 1 + the number of the section, and in its low half the string's number there. */
    struct table places;
    struct text new_strings, lists, codes, content;
    uint64_t new_string_count;
    struct column_coder coder;
    struct section_packer packer;
};

struct table_writer *table_writer_new(bool compresses, section_sink *sink, void *context) {
    struct table_writer writer = {sink, context, .packer = {compresses}};
    return memory_copy(&writer, sizeof writer);
}

static void send_new_strings(struct table_writer *writer, const struct draft *draft) {
    if (!writer->new_string_count)
        return;
    struct stream_section section = section_pack(&writer->packer, draft->type, SECTION_STRINGS,
                                                 text_bytes(&writer->new_strings), NULL, 0);
    writer->sink(writer->context, section.body);
    vec_push(&writer->string_sections, (struct string_section){section.name, draft->image});
    writer->new_strings.size = writer->new_string_count = 0;
}

static uint64_t add_new_string(struct table_writer *writer, const struct draft *draft,
                               const char *string) {
    if (writer->new_strings.size >= FULL_SIZE)
        send_new_strings(writer, draft);
    text_add_bytes(&writer->new_strings, string, strlen(string) + 1);
    return (uint64_t)(writer->string_sections.count + 1) << 32 | writer->new_string_count++;
}

/* `own` has the places of strings that only this table may use. */
static uint64_t place_of(struct table_writer *writer, const struct draft *draft, struct table *own,
                         const char *string) {
    bool shares = draft->is_by_image || draft->layout->class == CLASS_DERIVED;
    struct table_entry *entry = table_at(shares ? &writer->places : own, table_key(string), 0);
    size_t section = (entry->number >> 32) - 1;
    if (draft->is_by_image && section < writer->string_sections.count &&
        writer->string_sections.items[section].image != draft->image)
        entry = table_at(&writer->places, table_key(string), table_key(draft->image));
    if (!entry->number)
        entry->number = add_new_string(writer, draft, string);
    return entry->number;
}

/* Sends the strings that no section has yet. Starts the content with the names of the sections that
 * the table uses, and leaves each column's list of places in `lists`. */
static void place_strings(struct table_writer *writer, const struct draft *draft) {
    struct table own = {0}, slots = {0};
    VEC(size_t) used = {0};
    writer->lists.size = 0;
    for (size_t i = 0; i < draft->layout->field_count; i++) {
        if (draft->layout->fields[i].kind != FIELD_STRING)
            continue;
        add_varint(&writer->lists, draft->lists[i].strings.count);
        vec_each (string, &draft->lists[i].strings) {
            uint64_t place = place_of(writer, draft, &own, *string);
            struct table_entry *slot = table_at(&slots, place >> 32, 0);
            if (!slot->number) {
                vec_push(&used, (place >> 32) - 1);
                slot->number = (uint64_t)used.count << 32;
            }
            /* Its low half is the number after that of the last string taken from there. */
            add_varint(&writer->lists, (slot->number >> 32) - 1);
            add_varint(&writer->lists, zigzag((place & UINT32_MAX) - (slot->number & UINT32_MAX)));
            slot->number = (slot->number >> 32 << 32) + (place & UINT32_MAX) + 1;
        }
    }
    send_new_strings(writer, draft);
    add_varint(&writer->content, used.count);
    vec_each (number, &used)
        section_name_add(&writer->content, writer->string_sections.items[*number].name);
    vec_free(&used);
    table_free(&own);
    table_free(&slots);
}

static uint64_t *column_of(const struct draft *draft, size_t index) {
    return draft->values + index * (draft->room + COLUMN_PADDING);
}

static void make_room(struct draft *draft) {
    size_t room = draft->room ? draft->room * GROWTH : FIRST_ROOM, stride = room + COLUMN_PADDING;
    uint64_t *values = memory_resize(NULL, draft->layout->field_count * stride, sizeof *values);
    for (size_t i = 0; draft->rows && i < draft->layout->field_count; i++)
        memcpy(values + i * stride, column_of(draft, i), draft->rows * sizeof *values);
    free(draft->values);
    draft->values = values;
    draft->room = room;
}

static void clear(struct draft *draft) {
    for (size_t i = 0; i < draft->layout->field_count; i++) {
        vec_free(&draft->lists[i].strings);
        table_free(&draft->lists[i].numbers);
        draft->lists[i] = (struct string_list){0};
    }
    draft->rows = draft->bytes.size = draft->code_position = 0;
}

static void send_table(struct table_writer *writer, struct draft *draft) {
    struct column columns[MOST_COLUMNS];
    size_t count = draft->layout->field_count, breaks[MOST_COLUMNS + 1];
    uint64_t is_key = 0;
    for (size_t i = 0; i < count; i++) {
        const struct field *field = &draft->layout->fields[i];
        columns[i] =
            (struct column){field == draft->code ? COLUMN_CODE_SIZES : column_kind_of(field),
                            .values = column_of(draft, i)};
        is_key |= (uint64_t)(field->rule == RULE_KEY) << i;
    }
    columns_choose(&writer->coder, columns, count, draft->rows, is_key);

    struct text *content = &writer->content;
    content->size = 0;
    add_varint(content, draft->rows);
    add_varint(content, count);
    place_strings(writer, draft);
    add_varint(content, writer->lists.size);
    text_add_bytes(content, writer->lists.data, writer->lists.size);
    for (size_t i = 0; i < count; i++) {
        breaks[i] = content->size;
        writer->codes.size = 0;
        column_encode(&writer->coder, columns, i, draft->rows, &writer->codes);
        add_varint(content, columns[i].kind);
        add_varint(content, columns[i].method);
        add_varint(content, columns[i].other);
        add_varint(content, writer->codes.size);
        text_add_bytes(content, writer->codes.data, writer->codes.size);
    }
    breaks[count] = content->size;
    text_add_bytes(content, draft->bytes.data, draft->bytes.size);
    writer->sink(
        writer->context,
        section_pack(&writer->packer, draft->type, 0, text_bytes(content), breaks, count + 1).body);
    clear(draft);
}

static struct draft *draft_new(enum record_type type) {
    struct draft *draft = memory_zeroed(1, sizeof *draft);
    draft->type = type;
    draft->layout = record_layout(type);
    assert(draft->layout->field_count <= MOST_COLUMNS);
    draft->is_by_image =
        record_is_of_build(type) && string_equals(draft->layout->fields->name, "image");
    for (size_t i = 0; i < draft->layout->field_count; i++)
        if (draft->layout->fields[i].kind == FIELD_BYTES &&
            string_equals(draft->layout->fields[i].name, "code"))
            draft->code = &draft->layout->fields[i];
    return draft;
}

static uint64_t number_in(struct string_list *list, const char *string) {
    list->last = string;
    if (!string || !*string)
        return list->last_number = 0;
    const struct table_entry *known = table_find(&list->numbers, table_key(string), 0);
    if (known)
        return list->last_number = known->number;
    vec_push(&list->strings, string);
    return list->last_number = table_at(&list->numbers, table_key(string), 0)->number =
               list->strings.count;
}

void table_writer_add(struct table_writer *writer, enum record_type type, const void *fields) {
    if (!writer->drafts[type])
        writer->drafts[type] = draft_new(type);
    struct draft *draft = writer->drafts[type];
    const struct field *field = draft->layout->fields, *end = field + draft->layout->field_count;
    const char *image = draft->is_by_image ? *field_string(field, fields) : NULL;
    if (draft->is_by_image && !image)
        image = intern("");
    if (draft->rows &&
        (draft->rows == MOST_ROWS || draft->bytes.size >= FULL_SIZE || image != draft->image))
        send_table(writer, draft);
    draft->image = image;
    if (draft->rows == draft->room)
        make_room(draft);
    uint64_t *value = draft->values + draft->rows++;
    size_t stride = draft->room + COLUMN_PADDING;
    for (struct string_list *list = draft->lists; field < end; field++, list++, value += stride) {
        if (field->kind == FIELD_STRING) {
            const char *string = *field_string(field, fields);
            *value = string == list->last ? list->last_number : number_in(list, string);
        } else if (field->kind == FIELD_BYTES) {
            const struct bytes *bytes = field_bytes(field, fields);
            text_add_bytes(&draft->bytes, bytes->data, bytes->size);
            if (field == draft->code && bytes->size)
                call_filter((uint8_t *)draft->bytes.data + draft->bytes.size - bytes->size,
                            bytes->size, &draft->code_position, false);
            *value = bytes->size;
        } else {
            *value = field_get(field, fields);
        }
    }
}

void table_writer_flush(struct table_writer *writer) {
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
        struct draft *draft = writer->drafts[type];
        if (!draft)
            continue;
        send_table(writer, draft);
        text_free(&draft->bytes);
        free(draft->values);
        free(draft);
        writer->drafts[type] = NULL;
    }
}

void table_writer_forget_strings(struct table_writer *writer) {
    table_free(&writer->places);
    vec_free(&writer->string_sections);
}

void table_writer_free(struct table_writer *writer) {
    table_writer_flush(writer);
    table_writer_forget_strings(writer);
    text_free(&writer->new_strings);
    text_free(&writer->lists);
    text_free(&writer->codes);
    text_free(&writer->content);
    column_coder_free(&writer->coder);
    section_packer_free(&writer->packer);
    free(writer);
}
