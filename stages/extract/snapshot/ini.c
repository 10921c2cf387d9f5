#include "stages/extract/snapshot/ini.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text_file.h"

#include <ctype.h>
#include <errno.h>

/* A hundred times the largest that debuggers write. Look-ups search the whole file. */
enum { MAX_ENTRIES = 20000 };

static struct bytes trim(const char *text, size_t size) {
    for (; size && isspace((unsigned char)*text); size--)
        text++;
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    bool is_quoted = size >= 2 && text[0] == '"' && text[size - 1] == '"';
    return (struct bytes){(const uint8_t *)text + is_quoted, is_quoted ? size - 2 : size};
}

const char *ini_fold(const char *text, size_t size) {
    struct bytes trimmed = trim(text, size);
    struct text lower = {0};
    for (size_t i = 0; i < trimmed.size; i++)
        text_add_char(&lower, (char)tolower(trimmed.data[i]));
    const char *folded = intern(text_string(&lower));
    text_free(&lower);
    return folded;
}

static size_t before_comment(const char *line) {
    size_t size = 0;
    while (line[size] &&
           !(strchr(";#", line[size]) && (!size || isspace((unsigned char)line[size - 1]))))
        size++;
    return size;
}

bool ini_read(struct ini *ini, const char *path) {
    struct text text = {0};
    *ini = (struct ini){0};
    if (!text_file_read_regular(&text, path))
        return false;
    char *rest = (char *)text_string(&text);
    const char *section = intern("");
    for (char *line; ini->count <= MAX_ENTRIES && (line = text_file_cut_line(&rest));) {
        line[before_comment(line)] = 0;
        line += strspn(line, " \t");
        const char *equals = strchr(line, '=');
        if (*line == '[')
            section = ini_fold(line + 1, strcspn(line + 1, "]"));
        else if (equals)
            vec_push(ini, (struct ini_entry){section, ini_fold(line, strcspn(line, "(=")),
                                             intern_bytes(trim(equals + 1, strlen(equals + 1)))});
    }
    text_free(&text);
    if (ini->count <= MAX_ENTRIES)
        return true;
    vec_free(ini);
    errno = EFBIG;
    return false;
}

const char *ini_text(const struct ini *ini, const char *section, const char *key) {
    section = intern(section);
    key = intern(key);
    vec_each (entry, ini)
        if (entry->section == section && entry->key == key)
            return entry->value;
    return "";
}

uint64_t ini_number(const struct ini *ini, const char *section, const char *key) {
    const char *text = ini_text(ini, section, key);
    return strtoull(text, NULL, text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
}
