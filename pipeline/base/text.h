/* A growable buffer of text or bytes. A zeroed one is empty. */
#ifndef TRACEMILL_BASE_TEXT_H
#define TRACEMILL_BASE_TEXT_H

#include "pipeline/base/bytes.h"

struct text {
    char *data;
    size_t size, capacity;
};

/* Makes room for `size` more bytes and a terminator; returns where they go. */
char *text_reserve(struct text *text, size_t size);
void text_add_bytes(struct text *text, const void *data, size_t size);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char character);
void text_add_decimal(struct text *text, uint64_t value);
/* With a 0x prefix. */
void text_add_hex(struct text *text, uint64_t value);
/* With a comma between thousands. */
void text_add_grouped(struct text *text, uint64_t value);
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Replaces control characters and invalid UTF-8, so that the string is safe on a terminal. */
void text_add_printable(struct text *text, const char *string);
/* Valid until the text changes. */
const char *text_string(struct text *text);
void text_free(struct text *text);

static inline struct bytes text_bytes(const struct text *text) {
    return (struct bytes){(const uint8_t *)text->data, text->size};
}

bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);

static inline bool string_equals(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

#endif
