/* Mutates a record stream one record at a time and seals it again, so that the change gets past
 * the lengths and the checksum. What a fuzzer finds is thus a stream that the real stage reads.
 * The seeds have no sections, whose records it could not reach. */
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/framing.h"
#include "pipeline/stream/record.h"

#include <endian.h>
#include <xxhash.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

enum { GROWTH = 64 };

struct framed {
    uint64_t type;
    struct bytes body;
};

struct frames {
    struct framed *items;
    size_t count, capacity;
};

static size_t below(unsigned *seed, size_t limit) {
    return (size_t)rand_r(seed) % limit;
}

static void add_frame(struct text *out, uint64_t type, struct bytes body) {
    add_varint(out, type);
    add_varint(out, body.size);
    if (body.size)
        text_add_bytes(out, (const char *)body.data, body.size);
}

/* The frames of the first stream, without its end. */
static struct frames split(struct bytes stream) {
    struct frames frames = {0};
    struct cursor cursor = cursor_over(bytes_slice(stream, STREAM_HEADER_SIZE, SIZE_MAX));
    for (;;) {
        uint64_t type = cursor_varint(&cursor);
        struct bytes body = cursor_take(&cursor, cursor_varint(&cursor));
        if (cursor.overrun || type == FRAME_END)
            return frames;
        vec_push(&frames, (struct framed){type, body});
    }
}

/* Any type is as likely as another, however many records it has. */
static const struct framed *choose(const struct frames *frames, unsigned *seed) {
    for (size_t tries = 0; tries < RECORD_TYPE_LIMIT; tries++) {
        size_t type = below(seed, RECORD_TYPE_LIMIT), first = below(seed, frames->count);
        for (size_t i = 0; i < frames->count; i++)
            if (frames->items[(first + i) % frames->count].type == type)
                return &frames->items[(first + i) % frames->count];
    }
    return frames->items;
}

static uint64_t other_number(uint64_t old, unsigned *seed) {
    uint64_t power = UINT64_C(1) << below(seed, 64);
    const uint64_t choices[] = {0, below(seed, 16), old + 1, old - 1, power, power - 1, UINT64_MAX};
    return choices[below(seed, COUNT_OF(choices))];
}

static void change_field(struct text *out, const struct framed *frame, unsigned *seed) {
    const struct record_layout *layout = record_layout(frame->type);
    struct cursor cursor = cursor_over(frame->body);
    size_t chosen = below(seed, layout->field_count);
    for (size_t i = 0; i < layout->field_count; i++) {
        uint64_t value = cursor_varint(&cursor);
        enum field_kind kind = layout->fields[i].kind;
        if (kind == FIELD_BYTES) {
            struct bytes bytes = cursor_take(&cursor, value);
            bytes.size = i == chosen ? below(seed, bytes.size + 1) : bytes.size;
            add_varint(out, bytes.size);
            if (bytes.size)
                text_add_bytes(out, (const char *)bytes.data, bytes.size);
        } else if (i != chosen) {
            add_varint(out, value);
        } else {
            add_varint(out, kind == FIELD_STRING ? below(seed, value + 2 ? value + 2 : 1)
                                                 : other_number(value, seed));
        }
    }
}

static void change_bytes(struct text *out, struct bytes body) {
    uint8_t *copy = memory_zeroed(body.size + GROWTH, 1);
    if (body.size)
        memcpy(copy, body.data, body.size);
    text_add_bytes(out, (const char *)copy, LLVMFuzzerMutate(copy, body.size, body.size + GROWTH));
    free(copy);
}

/* Drops the record, or changes it, or adds a changed copy. Strings keep their numbers. */
static void add_mutated(struct text *out, const struct framed *frame, unsigned *seed) {
    bool is_record = record_layout(frame->type) != NULL;
    if (is_record && !below(seed, 8))
        return;
    if (is_record && !below(seed, 4))
        add_frame(out, frame->type, frame->body);
    struct text body = {0};
    if (is_record && below(seed, 4))
        change_field(&body, frame, seed);
    else
        change_bytes(&body, frame->body);
    add_frame(out, frame->type, text_bytes(&body));
    text_free(&body);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    struct frames frames = split((struct bytes){data, size});
    const struct framed *chosen = frames.count ? choose(&frames, &seed) : NULL;
    struct text out = {0};
    text_add(&out, STREAM_MAGIC);
    text_add_char(&out, STREAM_VERSION);
    vec_each (frame, &frames) {
        if (frame == chosen)
            add_mutated(&out, frame, &seed);
        else
            add_frame(&out, frame->type, frame->body);
    }
    uint64_t checksum = htole64(XXH3_64bits(out.data, out.size));
    add_frame(&out, FRAME_END, (struct bytes){(const uint8_t *)&checksum, sizeof checksum});
    if (out.size <= most)
        memcpy(data, out.data, size = out.size);
    text_free(&out);
    vec_free(&frames);
    return size;
}
