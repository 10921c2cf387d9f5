#include "pipeline/stream/writer.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/framing.h"

#include <errno.h>
#include <xxhash.h>

enum { FLUSH_SIZE = 64 * 1024 };

/* No record's numbers take more room than this. */
enum { MOST_NUMBER_BYTES = sizeof(struct record) / sizeof(uint64_t) * VARINT_MAX_SIZE };

struct writer {
    int descriptor, failure;
    const char *name;
    struct text buffer, body;
    struct table string_numbers;
    XXH3_state_t *checksum;
};

static void send(struct writer *writer, struct bytes bytes) {
    XXH3_64bits_update(writer->checksum, bytes.data, bytes.size);
    if (!writer->failure && !file_write_all(writer->descriptor, bytes.data, bytes.size))
        writer->failure = errno;
}

static void flush(struct writer *writer) {
    send(writer, text_bytes(&writer->buffer));
    writer->buffer.size = 0;
}

static void add_varint(struct text *text, uint64_t value) {
    uint8_t *start = (uint8_t *)text_reserve(text, VARINT_MAX_SIZE);
    text->size += (size_t)(store_varint(start, value) - start);
}

static void put_frame(struct writer *writer, uint64_t type, struct bytes body) {
    add_varint(&writer->buffer, type);
    add_varint(&writer->buffer, body.size);
    if (writer->buffer.size + body.size < FLUSH_SIZE) {
        text_add_bytes(&writer->buffer, body.data, body.size);
        return;
    }
    flush(writer);
    send(writer, body);
}

struct writer *writer_new(int descriptor, const char *name) {
    struct writer *writer = memory_zeroed(1, sizeof *writer);
    writer->descriptor = descriptor;
    writer->name = name;
    writer->checksum = XXH3_createState();
    XXH3_64bits_reset(writer->checksum);
    text_add(&writer->buffer, STREAM_MAGIC);
    text_add_char(&writer->buffer, STREAM_VERSION);
    return writer;
}

static uint64_t string_number(struct writer *writer, const char *string, bool is_interned) {
    if (!string || !*string)
        return 0;
    const struct table_entry *known =
        is_interned ? table_find(&writer->string_numbers, table_key(string), 0) : NULL;
    if (known)
        return known->number;
    struct table_entry *entry =
        table_at(&writer->string_numbers, table_key(is_interned ? string : intern(string)), 0);
    if (!entry->number) {
        entry->number = writer->string_numbers.count;
        put_frame(writer, FRAME_STRING, (struct bytes){(const uint8_t *)string, strlen(string)});
    }
    return entry->number;
}

static void put(struct writer *writer, enum record_type type, const void *fields,
                bool is_interned) {
    const struct record_layout *layout = record_layout(type);
    struct text *body = &writer->body;
    body->size = 0;
    uint8_t *at = (uint8_t *)text_reserve(body, MOST_NUMBER_BYTES);
    for (const struct field *field = layout->fields, *end = field + layout->field_count;
         field < end; field++) {
        if (field->kind == FIELD_STRING) {
            at = store_varint(at, string_number(writer, *field_string(field, fields), is_interned));
        } else if (field->kind == FIELD_BYTES) {
            const struct bytes *bytes = field_bytes(field, fields);
            body->size = (size_t)((char *)store_varint(at, bytes->size) - body->data);
            text_add_bytes(body, bytes->data, bytes->size);
            at = (uint8_t *)text_reserve(body, MOST_NUMBER_BYTES);
        } else {
            at = store_varint(at, *field_number(field, fields));
        }
    }
    body->size = (size_t)((char *)at - body->data);
    put_frame(writer, type, text_bytes(body));
}

void writer_put(struct writer *writer, enum record_type type, const void *fields) {
    put(writer, type, fields, false);
}

void writer_put_interned(struct writer *writer, enum record_type type, const void *fields) {
    put(writer, type, fields, true);
}

static void writer_free(struct writer *writer) {
    text_free(&writer->buffer);
    text_free(&writer->body);
    table_free(&writer->string_numbers);
    XXH3_freeState(writer->checksum);
    free(writer);
}

bool writer_finish(struct writer *writer, struct error *error) {
    flush(writer);
    uint64_t checksum = htole64(XXH3_64bits_digest(writer->checksum));
    put_frame(writer, FRAME_END, (struct bytes){(const uint8_t *)&checksum, sizeof checksum});
    flush(writer);
    bool written = !writer->failure ||
                   fail(error, "%s: cannot write: %s; check the space and permissions there",
                        writer->name, strerror(writer->failure));
    writer_free(writer);
    return written;
}

void writer_abort(struct writer *writer) {
    put_frame(writer, FRAME_ABORT, (struct bytes){0});
    flush(writer);
    writer_free(writer);
}
