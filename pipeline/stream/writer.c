#include "pipeline/stream/writer.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/framing.h"
#include "pipeline/stream/table_writer.h"

#include <errno.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { FLUSH_SIZE = 64 * 1024 };

/* No record's numbers take more room than this. */
enum { MOST_NUMBER_BYTES = sizeof(struct record) / sizeof(uint32_t) * VARINT_MAX_SIZE };

struct writer {
    int descriptor, failure;
    const char *name;
    struct text buffer, body;
    struct table string_numbers;
    XXH3_state_t *checksum;
    struct table_writer *tables;
    struct writer *copy;
    bool is_stored;
    bool has_drafts; /* records wait in `tables` */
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

static void put_section(void *context, struct bytes body) {
    struct writer *writer = context;
    if (writer->copy)
        put_frame(writer->copy, FRAME_SECTION, body);
    put_frame(writer, FRAME_SECTION, body);
}

struct writer *writer_new(int descriptor, const char *name) {
    struct stat status;
    bool is_stored = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    struct writer *writer = memory_zeroed(1, sizeof *writer);
    writer->descriptor = descriptor;
    writer->name = name;
    writer->is_stored = is_stored;
    writer->tables = table_writer_new(is_stored, put_section, writer);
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

static void send_drafts(struct writer *writer) {
    if (writer->has_drafts)
        table_writer_flush(writer->tables);
    writer->has_drafts = false;
}

static void put_in_table(struct writer *writer, enum record_type type, const void *fields,
                         bool is_interned) {
    struct record copy;
    if (!is_interned) {
        const struct record_layout *layout = record_layout(type);
        fields = memcpy(&copy.as, fields, layout->size);
        for (size_t i = 0; i < layout->field_count; i++) {
            const struct field *field = &layout->fields[i];
            if (field->kind == FIELD_STRING)
                *field_string(field, fields) = intern(*field_string(field, fields));
        }
    }
    table_writer_add(writer->tables, type, fields);
    writer->has_drafts = true;
}

static void put(struct writer *writer, enum record_type type, const void *fields,
                bool is_interned) {
    if (record_is_of_build(type)) {
        put_in_table(writer, type, fields, is_interned);
        return;
    }
    const struct record_layout *layout = record_layout(type);
    if (writer->has_drafts && layout->class == CLASS_PASSING)
        send_drafts(writer);
    /* A stage opens the sections of some parts and not of others, so each part stands alone. */
    if (type == RECORD_PART)
        table_writer_forget_strings(writer->tables);
    if (writer->copy)
        put(writer->copy, type, fields, is_interned);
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
            at = store_varint(at, field_get(field, fields));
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

void writer_put_all(struct writer *writer, enum record_type type, const void *records,
                    size_t count) {
    const struct record_layout *layout = record_layout(type);
    for (size_t i = 0; i < count; i++) {
        const char *fields = (const char *)records + i * layout->size;
        if (layout->class == CLASS_PASSING)
            put(writer, type, fields, true);
        else
            put_in_table(writer, type, fields, true);
    }
    send_drafts(writer);
}

void writer_pass_section(struct writer *writer, const struct stream_section *section) {
    send_drafts(writer);
    put_section(writer, section->body);
}

void writer_start_afresh(struct writer *writer) {
    send_drafts(writer);
    table_writer_forget_strings(writer->tables);
}

void writer_copy_to(struct writer *writer, struct writer *copy) {
    writer_start_afresh(writer);
    writer->copy = copy;
}

void writer_fail(struct writer *writer, int cause) {
    writer->failure = cause;
}

void writer_compress(struct writer *writer) {
    table_writer_free(writer->tables);
    writer->is_stored = true;
    writer->tables = table_writer_new(true, put_section, writer);
}

bool writer_compresses(const struct writer *writer) {
    return writer->is_stored;
}

static void writer_free(struct writer *writer) {
    table_writer_free(writer->tables);
    text_free(&writer->buffer);
    text_free(&writer->body);
    table_free(&writer->string_numbers);
    XXH3_freeState(writer->checksum);
    free(writer);
}

bool writer_finish(struct writer *writer, struct error *error) {
    send_drafts(writer);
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
    send_drafts(writer);
    put_frame(writer, FRAME_ABORT, (struct bytes){0});
    flush(writer);
    writer_free(writer);
}
