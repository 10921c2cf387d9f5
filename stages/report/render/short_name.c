#include "stages/report/render/short_name.h"

#include <ctype.h>

#define ELLIPSIS "…"
#define OPERATOR "operator"

/* In bytes. */
enum { LONGEST_WHOLE = 72, LONGEST_KEPT_GROUP = 8, LONGEST_SHORT = 240 };

static bool is_word(char character) {
    return isalnum((uint8_t)character) || character == '_';
}

/* The length of the operator's sign that starts at `at`, or 0. */
static size_t sign_length(const char *start, const char *at) {
    static const char *const signs[] = {"<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">"};
    size_t size = strlen(OPERATOR);
    if ((size_t)(at - start) < size || memcmp(at - size, OPERATOR, size) != 0 ||
        (at - size > start && is_word(*(at - size - 1))))
        return 0;
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (string_starts_with(at, signs[i]))
            return strlen(signs[i]);
    return 0;
}

/* What closes the bracket at `at`, or NULL. `pair` is "<>" or "()". */
static const char *group_end(const char *start, const char *at, const char *pair) {
    for (size_t depth = 0; (at = strpbrk(at, pair));) {
        size_t sign = sign_length(start, at);
        if (!sign && *at == pair[0])
            depth++;
        else if (!sign && at[-1] != '-' && !--depth)
            return at;
        at += sign ? sign : 1;
    }
    return NULL;
}

/* Arguments cling to a name, unlike "(anonymous namespace)" or a remark in a sentence. */
static bool follows_name(const char *start, const char *at) {
    return at > start && at[-1] != ' ' ? at[-1] != ':'
                                       : at - start > 1 && *at == '<' && strchr("<>=", at[-2]);
}

/* Replaces `text`, which may hold `whole`. */
static void empty_groups(struct text *text, const char *pair, const char *whole) {
    struct text kept = {0};
    const char *from = whole;
    for (const char *at = whole; (at = strchr(at, pair[0]));) {
        size_t sign = sign_length(whole, at);
        if (sign || !follows_name(whole, at)) {
            at += sign ? sign : 1;
            continue;
        }
        const char *end = group_end(whole, at, pair);
        if (!end)
            break;
        if (end - at > LONGEST_KEPT_GROUP) {
            text_add_bytes(&kept, from, (size_t)(at + 1 - from));
            text_add(&kept, ELLIPSIS);
            from = end;
        }
        at = end;
    }
    text_add(&kept, from);
    text_free(text);
    *text = kept;
}

static size_t character_start(const char *string, size_t offset) {
    while (offset && (string[offset] & 0xc0) == 0x80)
        offset--;
    return offset;
}

static void drop_middle(struct text *text) {
    size_t head = character_start(text->data, LONGEST_SHORT / 2 - strlen(ELLIPSIS) - 3),
           tail = character_start(text->data, text->size - LONGEST_SHORT / 2),
           tail_size = text->size - tail;
    text->size = head;
    text_add(text, ELLIPSIS);
    memmove(text->data + text->size, text->data + tail, tail_size);
    text->size += tail_size;
}

const char *short_name(const char *whole, struct text *room) {
    size_t size = strlen(whole);
    if (size <= LONGEST_WHOLE)
        return whole;
    empty_groups(room, "<>", whole);
    if (room->size > LONGEST_WHOLE)
        empty_groups(room, "()", text_string(room));
    if (room->size > LONGEST_SHORT)
        drop_middle(room);
    return room->size == size ? whole : text_string(room);
}

const char *short_prose(const char *whole, struct text *room) {
    if (strlen(whole) <= LONGEST_WHOLE)
        return whole;
    struct text names = {0}, word = {0};
    empty_groups(&names, "<>", whole);
    empty_groups(&names, "()", text_string(&names));
    for (const char *at = text_string(&names); *at;) {
        size_t size = strcspn(at + 1, " ") + 1;
        word.size = 0;
        text_add_bytes(&word, at, size);
        if (size > LONGEST_SHORT)
            drop_middle(&word);
        text_add_bytes(room, word.data, word.size);
        at += size;
    }
    text_free(&names);
    text_free(&word);
    return room->size == strlen(whole) ? whole : text_string(room);
}
