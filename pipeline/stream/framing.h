/* What the stream's reader and writer agree on. docs/record-format.md specifies the bytes. */
#ifndef TRACEMILL_STREAM_FRAMING_H
#define TRACEMILL_STREAM_FRAMING_H

#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

/* The magic number, then the version in one byte. Version 1 is version 2 with no sections. */
#define STREAM_MAGIC "\x89TMR\r\n\x1a"

enum { STREAM_MAGIC_SIZE = 7, STREAM_HEADER_SIZE = 8, STREAM_VERSION = 2 };

enum frame_type {
    FRAME_SECTION = 0, /* see section.h */
    FRAME_STRING = 1,  /* the next string; they are numbered from 1, and 0 is the empty one */
    FRAME_END = 2,     /* XXH3-64 of every byte before this frame */
    FRAME_ABORT = 3,   /* the writer failed, and has told the user why */
};

static inline void add_varint(struct text *text, uint64_t value) {
    uint8_t *start = (uint8_t *)text_reserve(text, VARINT_MAX_SIZE);
    text->size += (size_t)(store_varint(start, value) - start);
}

/* cursor_varint() with one check of the length, not one for each byte. */
static inline uint64_t take_varint(struct cursor *cursor) {
    const uint8_t *at = cursor->next;
    size_t most = min_u64(cursor->left, VARINT_MAX_SIZE);
    uint64_t value = 0;
    for (size_t i = 0; i < most; i++) {
        value |= (uint64_t)(at[i] & 0x7f) << 7 * i;
        if (at[i] < 0x80) {
            cursor->next += i + 1;
            cursor->left -= i + 1;
            return value;
        }
    }
    *cursor = (struct cursor){.overrun = true};
    return 0;
}

/* Keeps a small difference small, whatever its sign. */
static inline uint64_t zigzag(uint64_t difference) {
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t code) {
    return code >> 1 ^ (0 - (code & 1));
}

#endif
