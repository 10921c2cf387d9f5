#include "pipeline/base/text.h"

#include "pipeline/base/memory.h"

#include <stdarg.h>
#include <stdio.h>

char *text_reserve(struct text *text, size_t size) {
    if (!text->data || text->size + size >= text->capacity)
        text->data = memory_grow(text->data, &text->capacity, text->size + size + 1, 1);
    return text->data + text->size;
}

void text_add_bytes(struct text *text, const void *data, size_t size) {
    if (size)
        memcpy(text_reserve(text, size), data, size);
    text->size += size;
}

void text_add(struct text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char character) {
    *text_reserve(text, 1) = character;
    text->size++;
}

static inline void add_digits(struct text *text, uint64_t value, unsigned base, bool grouped) {
    char digits[32];
    size_t start = sizeof digits;
    unsigned count = 0;
    do {
        if (grouped && count && count % 3 == 0)
            digits[--start] = ',';
        digits[--start] = "0123456789abcdef"[value % base];
        value /= base;
        count++;
    } while (value);
    text_add_bytes(text, digits + start, sizeof digits - start);
}

void text_add_decimal(struct text *text, uint64_t value) {
    add_digits(text, value, 10, false);
}

void text_add_hex(struct text *text, uint64_t value) {
    text_add_bytes(text, "0x", 2);
    add_digits(text, value, 16, false);
}

void text_add_grouped(struct text *text, uint64_t value) {
    add_digits(text, value, 10, true);
}

void text_format(struct text *text, const char *format, ...) {
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(text_reserve(text, room), room + 1, format, arguments);
        va_end(arguments);
        if (size < 0)
            return;
        if ((size_t)size <= room) {
            text->size += (size_t)size;
            return;
        }
        room = (size_t)size;
    }
}

/* The length of the printable UTF-8 character at `at`, or 0. */
static size_t printable_length(const uint8_t *at) {
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (at[0] < 0x80)
        return (at[0] >= ' ' && at[0] != 0x7f) || at[0] == '\t';
    if (at[0] < 0xc0 || at[0] > 0xf4)
        return 0;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool is_character =
        code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) && (code | 1) != 0xffff;
    return code >= least[length] && is_character ? length : 0;
}

void text_add_printable(struct text *text, const char *string) {
    const uint8_t *at = (const uint8_t *)string;
    while (*at) {
        const uint8_t *start = at;
        for (size_t length; (length = printable_length(at));)
            at += length;
        text_add_bytes(text, start, (size_t)(at - start));
        if (*at) {
            text_add(text, "\xef\xbf\xbd");
            at++;
        }
    }
}

const char *text_string(struct text *text) {
    *text_reserve(text, 0) = '\0';
    return text->data;
}

void text_free(struct text *text) {
    free(text->data);
    *text = (struct text){0};
}

bool string_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix) {
    size_t size = strlen(string), suffix_size = strlen(suffix);
    return size >= suffix_size && string_equals(string + size - suffix_size, suffix);
}
