/* Borrowed bytes, and a checked little-endian cursor over them. */
#ifndef TRACEMILL_BASE_BYTES_H
#define TRACEMILL_BASE_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline uint64_t load_u64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return le64toh(value);
}

static inline uint32_t load_u32(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return le32toh(value);
}

static inline uint16_t load_u16(const uint8_t *at) {
    return (uint16_t)(at[0] | at[1] << 8);
}

/* The part of [offset, offset + size) that `whole` holds. */
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size) {
    if (offset >= whole.size)
        return (struct bytes){0};
    return (struct bytes){whole.data + offset,
                          size < whole.size - offset ? size : whole.size - offset};
}

static inline bool bytes_start_with(struct bytes bytes, const char *prefix, size_t size) {
    return bytes.size >= size && memcmp(bytes.data, prefix, size) == 0;
}

/* A read past the end gives zeros and sets `overrun`, which stays set: read a whole structure,
 * then check once. */
struct cursor {
    const uint8_t *next;
    size_t left;
    bool overrun;
};

static inline struct cursor cursor_over(struct bytes bytes) {
    return (struct cursor){bytes.data, bytes.size, false};
}

static inline struct bytes cursor_take(struct cursor *cursor, uint64_t size) {
    if (size > cursor->left) {
        cursor->overrun = true;
        cursor->left = 0;
        return (struct bytes){0};
    }
    struct bytes taken = {cursor->next, size};
    if (size) {
        cursor->next += size;
        cursor->left -= size;
    }
    return taken;
}

static inline uint64_t cursor_u64(struct cursor *cursor) {
    struct bytes field = cursor_take(cursor, 8);
    return field.size ? load_u64(field.data) : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor) {
    struct bytes field = cursor_take(cursor, 4);
    return field.size ? load_u32(field.data) : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor) {
    struct bytes field = cursor_take(cursor, 2);
    return field.size ? load_u16(field.data) : 0;
}

static inline uint8_t cursor_u8(struct cursor *cursor) {
    struct bytes field = cursor_take(cursor, 1);
    return field.size ? field.data[0] : 0;
}

/* A string up to its NUL, which is skipped, or else to the end. */
static inline struct bytes cursor_string(struct cursor *cursor) {
    struct bytes string =
        cursor_take(cursor, cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0);
    cursor_u8(cursor);
    return string;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
}

enum { VARINT_MAX_SIZE = 10 };

/* Returns the end of what it wrote. */
static inline uint8_t *store_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

#endif
