#include "pipeline/base/text_file.h"

#include "pipeline/base/file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

/* U+FEFF in each encoding. */
#define MARK_UTF8 "\xef\xbb\xbf"
#define MARK_UTF16_LE "\xff\xfe"
#define MARK_UTF16_BE "\xfe\xff"
#define STARTS_WITH(bytes, literal) bytes_start_with(bytes, literal, sizeof(literal) - 1)

enum { READ_SIZE = 1 << 16 };

struct bytes text_file_skip_mark(struct bytes content) {
    size_t size = STARTS_WITH(content, MARK_UTF8) ? strlen(MARK_UTF8) : 0;
    return size ? (struct bytes){content.data + size, content.size - size} : content;
}

static void add_utf16(struct text *text, struct bytes content) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        text_add_bytes(text, content.data, content.size);
        return;
    }
    size_t room = 2 * content.size;
    char *in = (char *)content.data, *out = text_reserve(text, room);
    (void)iconv(converter, &in, &content.size, &out, &room); /* the parser finds it cut short */
    iconv_close(converter);
    text->size = (size_t)(out - text->data);
}

void text_file_decode(struct text *text, struct bytes content) {
    if (STARTS_WITH(content, MARK_UTF16_LE) || STARTS_WITH(content, MARK_UTF16_BE)) {
        add_utf16(text, content);
    } else {
        content = text_file_skip_mark(content);
        text_add_bytes(text, content.data, content.size);
    }
}

bool text_file_read(struct text *text, const char *path, size_t limit) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    struct text raw = {0};
    for (size_t size = READ_SIZE;
         size == READ_SIZE && raw.size <= limit && !STARTS_WITH(text_bytes(&raw), "\0\0");
         raw.size += size)
        size = fread(text_reserve(&raw, READ_SIZE), 1, READ_SIZE, file);
    int fault = ferror(file) ? errno : raw.size > limit ? EFBIG : 0;
    fclose(file);
    if (!fault)
        text_file_decode(text, text_bytes(&raw));
    text_free(&raw);
    errno = fault;
    return !fault;
}

bool text_file_read_regular(struct text *text, const char *path) {
    struct bytes content;
    if (!file_map(path, &content))
        return false;
    text_file_decode(text, content);
    file_unmap(content);
    return true;
}

bool text_file_take_line(struct bytes *rest, struct bytes *line) {
    if (!rest->size)
        return false;
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    *line = (struct bytes){rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = bytes_slice(*rest, line->size + 1, SIZE_MAX);
    while (line->size && line->data[line->size - 1] == '\r')
        line->size--;
    return true;
}

char *text_file_cut_line(char **rest) {
    return strtok_r(*rest, "\r\n", rest);
}
