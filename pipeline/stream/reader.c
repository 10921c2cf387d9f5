#include "pipeline/stream/reader.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/framing.h"
#include "pipeline/stream/migration.h"
#include "pipeline/stream/table_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { READ_SIZE = 256 * 1024 };

struct reader {
    int descriptor, failure;
    const char *name;
    struct text buffer;
    size_t used, hashed; /* how much of the buffer has been consumed, and checksummed */
    uint64_t offset;     /* of the buffer's start in the input */
    VEC(const char *) strings;
    XXH3_state_t *checksum;
    struct text *copy;
};

bool reader_recognizes(struct bytes start) {
    return bytes_start_with(start, STREAM_MAGIC, STREAM_MAGIC_SIZE);
}

static void hash_consumed(struct reader *reader) {
    if (reader->used > reader->hashed)
        XXH3_64bits_update(reader->checksum, reader->buffer.data + reader->hashed,
                           reader->used - reader->hashed);
    reader->hashed = reader->used;
}

/* Returns the unread bytes: at least `wanted`, unless the input ends first. The buffer grows only
 * with bytes that arrive, so a damaged length cannot cause a large allocation. */
static struct bytes refill(struct reader *reader, uint64_t wanted) {
    struct text *buffer = &reader->buffer;
    if (buffer->size - reader->used < wanted && reader->used) {
        hash_consumed(reader);
        buffer->size -= reader->used;
        memmove(buffer->data, buffer->data + reader->used, buffer->size);
        reader->offset += reader->used;
        reader->used = reader->hashed = 0;
    }
    while (buffer->size - reader->used < wanted) {
        ssize_t size = read(reader->descriptor, text_reserve(buffer, READ_SIZE), READ_SIZE);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            reader->failure = errno;
        if (size <= 0)
            break;
        if (reader->copy)
            text_add_bytes(reader->copy, buffer->data + buffer->size, (size_t)size);
        buffer->size += (size_t)size;
    }
    return bytes_slice(text_bytes(buffer), reader->used, SIZE_MAX);
}

static inline struct bytes peek(struct reader *reader, uint64_t wanted) {
    struct bytes unread = bytes_slice(text_bytes(&reader->buffer), reader->used, SIZE_MAX);
    return unread.size >= wanted ? unread : refill(reader, wanted);
}

static bool broken(const struct reader *reader, const char *cause, struct error *error) {
    if (reader->failure)
        return fail(error, "%s: cannot read: %s; check the path", reader->name,
                    strerror(reader->failure));
    return fail(error,
                "%s: offset %#" PRIx64
                ": the record stream %s; copy it again, or make it again from the recording",
                reader->name, reader->offset + reader->used, cause);
}

/* A pipe ends early when its writer dies, and there is then no file to blame. */
static bool ended(const struct reader *reader, const char *cause, struct error *error) {
    struct stat status;
    if (reader->failure || fstat(reader->descriptor, &status) != 0 || !S_ISFIFO(status.st_mode))
        return broken(reader, cause, error);
    error_format(error, "%s: the record stream %s; see why the program that feeds it stopped",
                 reader->name, cause);
    error->is_upstream = true;
    return false;
}

static bool read_header(struct reader *reader, struct error *error) {
    struct bytes header = peek(reader, STREAM_HEADER_SIZE);
    if (!header.size)
        return ended(reader, "is empty", error);
    if (header.size < STREAM_HEADER_SIZE || !reader_recognizes(header))
        return fail(error,
                    "%s: not a Tracemill record stream; give a recording to `tracemill report` or "
                    "to tracemill-extract",
                    reader->name);
    if (!header.data[STREAM_MAGIC_SIZE] || header.data[STREAM_MAGIC_SIZE] > STREAM_VERSION)
        return fail(error, "%s: record stream version %d is unknown to this Tracemill; upgrade it",
                    reader->name, header.data[STREAM_MAGIC_SIZE]);
    XXH3_64bits_reset(reader->checksum);
    reader->hashed = reader->used;
    reader->used += STREAM_HEADER_SIZE;
    reader->strings.count = 0;
    vec_push(&reader->strings, intern(""));
    return true;
}

/* Fields that an older writer lacked read as zero; those that a newer one added are ignored. */
static bool read_fields(const struct reader *reader, const struct record_layout *layout,
                        struct bytes body, void *record) {
    struct cursor cursor = cursor_over(body);
    for (const struct field *field = layout->fields, *end = field + layout->field_count;
         field < end; field++) {
        uint64_t value = cursor.left ? take_varint(&cursor) : 0;
        if (field->kind == FIELD_STRING) {
            if (value >= reader->strings.count)
                return false;
            *field_string(field, record) = reader->strings.items[value];
        } else if (field->kind == FIELD_BYTES) {
            *field_bytes(field, record) = cursor_take(&cursor, value);
        } else {
            field_set(field, record, value);
        }
    }
    return !cursor.overrun;
}

static bool aborted(const struct reader *reader, struct error *error) {
    struct stat status;
    if (fstat(reader->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        return broken(reader, "was left by a stage that failed", error);
    error->message[0] = '\0';
    return false;
}

static bool merge_needs(struct stream_reading *reading, const struct stream_section *section) {
    const struct record_layout *layout = record_layout(section->type);
    if (!layout || layout->class == CLASS_DERIVED)
        return false;
    /* Without these records, a merge learns from each part's rows which texts its images had. */
    reading->knows_texts |= section->type == RECORD_IMAGE_TEXT;
    return !record_is_of_build(section->type) ||
           !table_at(&reading->seen, section->name.low, section->name.high)->number++ ||
           !reading->knows_texts;
}

static bool read_section(const struct reader *reader, struct stream_reading *reading,
                         struct bytes body, struct error *error) {
    struct stream_section section;
    if (!section_parse(&section, body))
        return broken(reader, "is damaged", error);
    if ((reading->is_for_merge && !merge_needs(reading, &section)) ||
        (reading->divert && reading->divert(reading->context, &section)) ||
        !(record_layout(section.type) || section.flags & SECTION_STRINGS))
        return true;
    if (!reading->tables)
        reading->tables = table_reader_new();
    size_t rows;
    if (!table_reader_open(reading->tables, &section, &rows))
        return broken(reader, "is damaged", error);
    for (struct record record; rows; rows--) {
        record.type = (enum record_type)section.type;
        table_reader_next(reading->tables, &record.as);
        migrate_record(&record);
        if (!reading->handle(reading->context, &record, error))
            return false;
    }
    return true;
}

static bool read_stream(struct reader *reader, struct stream_reading *reading,
                        struct error *error) {
    for (;;) {
        struct bytes start = peek(reader, 2 * VARINT_MAX_SIZE);
        struct cursor cursor = cursor_over(start);
        uint64_t type = take_varint(&cursor), size = take_varint(&cursor);
        size_t header_size = start.size - cursor.left;
        struct bytes body =
            bytes_slice(peek(reader, span_end(header_size, size)), header_size, size);
        if (cursor.overrun || body.size < size)
            return ended(reader, "is cut short", error);

        if (type == FRAME_ABORT)
            return aborted(reader, error);
        if (type == FRAME_END) {
            hash_consumed(reader);
            if (body.size != 8 || load_u64(body.data) != XXH3_64bits_digest(reader->checksum))
                return broken(reader, "is damaged (its checksum differs)", error);
            reader->used += header_size + size;
            return true;
        }
        const struct record_layout *layout = record_layout(type);
        if (type == FRAME_STRING) {
            vec_push(&reader->strings, intern_bytes(body));
        } else if (layout) {
            struct record record = {(enum record_type)type};
            if (!read_fields(reader, layout, body, &record.as))
                return broken(reader, "is damaged", error);
            migrate_record(&record);
            reading->knows_texts &= type != RECORD_PART;
            if (type == RECORD_PART)
                reading->stages_seen |= 1U << min_u64(record.as.part.stage, STAGE_REPORT);
            if (!reading->handle(reading->context, &record, error))
                return false;
        } else if (type == FRAME_SECTION && !read_section(reader, reading, body, error)) {
            return false;
        }
        reader->used += header_size + size;
    }
}

bool stream_reading_take(struct stream_reading *reading, int descriptor, const char *name,
                         struct error *error) {
    struct reader reader = {.descriptor = descriptor,
                            .name = name,
                            .checksum = XXH3_createState(),
                            .copy = reading->copy};
    XXH3_64bits_reset(reader.checksum);
    bool ok;
    do
        ok = read_header(&reader, error) && read_stream(&reader, reading, error);
    while (ok && peek(&reader, 1).size);
    text_free(&reader.buffer);
    vec_free(&reader.strings);
    XXH3_freeState(reader.checksum);
    return ok;
}

bool stream_reading_take_path(struct stream_reading *reading, const char *path,
                              struct error *error) {
    if (string_equals(path, "-"))
        return stream_reading_take(reading, STDIN_FILENO, "standard input", error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail(error, "%s: cannot open: %s; check the path", path, strerror(errno));
    bool ok = stream_reading_take(reading, descriptor, path, error);
    close(descriptor);
    return ok;
}

void stream_reading_free(struct stream_reading *reading) {
    table_free(&reading->seen);
    table_reader_free(reading->tables);
    reading->tables = NULL;
}

bool reader_read(int descriptor, const char *name, record_handler *handle, void *context,
                 struct error *error) {
    struct stream_reading reading = {handle, context};
    bool ok = stream_reading_take(&reading, descriptor, name, error);
    stream_reading_free(&reading);
    return ok;
}

bool reader_read_path(const char *path, record_handler *handle, void *context,
                      struct error *error) {
    struct stream_reading reading = {handle, context};
    bool ok = stream_reading_take_path(&reading, path, error);
    stream_reading_free(&reading);
    return ok;
}

bool reader_recognizes_current_profile(struct bytes start) {
    struct cursor cursor = cursor_over(bytes_slice(start, STREAM_MAGIC_SIZE, SIZE_MAX));
    return reader_recognizes(start) && cursor_u8(&cursor) == STREAM_VERSION &&
           take_varint(&cursor) == RECORD_PART && take_varint(&cursor) &&
           take_varint(&cursor) == STAGE_AGGREGATE;
}
