#include "stages/report/render/view.h"

#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { BLOCK_SIZE = 1 << 20 };

struct block {
    char *memory;
    size_t used, size;
};

/* Blocks past `current` are empty, and wait to be used again. */
static VEC(struct block) blocks;
static size_t current;
static struct text scratch;

static void *allocate(size_t size) {
    size = (size + sizeof(double) - 1) & ~(sizeof(double) - 1);
    while (current < blocks.count && blocks.items[current].size - blocks.items[current].used < size)
        current++;
    if (current == blocks.count) {
        size_t room = max_u64(size, BLOCK_SIZE);
        vec_push(&blocks, (struct block){memory_resize(NULL, room, 1), 0, room});
    }
    struct block *block = &blocks.items[current];
    block->used += size;
    return block->memory + block->used - size;
}

void view_release(cJSON *node) {
    for (;; current--) {
        struct block *block = &blocks.items[current];
        size_t offset = (uintptr_t)node - (uintptr_t)block->memory;
        block->used = offset < block->size ? offset : 0;
        if (offset < block->size)
            return;
    }
}

static cJSON *add(cJSON *parent, const char *key, int type) {
    cJSON *node = allocate(sizeof *node);
    *node = (cJSON){.type = type | cJSON_StringIsConst, .string = (char *)key};
    if (parent)
        cJSON_AddItemToArray(parent, node);
    return node;
}

/* Takes the value from `scratch`. */
static cJSON *add_scratch(cJSON *parent, const char *key, int type) {
    cJSON *node = add(parent, key, type);
    node->valuestring = memcpy(allocate(scratch.size + 1), text_string(&scratch), scratch.size + 1);
    scratch.size = 0;
    return node;
}

cJSON *view_object(cJSON *parent, const char *key) {
    return add(parent, key, cJSON_Object);
}

cJSON *view_shared_object(cJSON *parent, const char *key) {
    cJSON *object = view_member(parent, key);
    return object ? object : view_object(parent, key);
}

cJSON *view_array(cJSON *parent, const char *key) {
    return add(parent, key, cJSON_Array);
}

cJSON *view_text(cJSON *parent, const char *key, const char *string) {
    if (!string || !*string)
        return NULL;
    text_add_printable(&scratch, string);
    return add_scratch(parent, key, cJSON_String);
}

cJSON *view_verbatim(cJSON *parent, const char *key, const char *string) {
    cJSON *node = add(parent, key, cJSON_String);
    node->valuestring = (char *)string;
    return node;
}

cJSON *view_format(cJSON *parent, const char *key, const char *format, ...) {
    char *string = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&string, format, arguments);
    va_end(arguments);
    if (size < 0)
        return NULL;
    cJSON *node = view_text(parent, key, string);
    free(string);
    return node;
}

cJSON *view_flag(cJSON *parent, const char *key, bool value) {
    return add(parent, key, value ? cJSON_True : cJSON_False);
}

/* Numbers are raw text, since cJSON's own are doubles. */
cJSON *view_number(cJSON *parent, const char *key, uint64_t value) {
    text_add_decimal(&scratch, value);
    cJSON *node = add_scratch(parent, key, cJSON_Raw);
    node->valuedouble = (double)value;
    return node;
}

cJSON *view_real(cJSON *parent, const char *key, double value) {
    if (!isfinite(value))
        return add(parent, key, cJSON_NULL);
    text_format(&scratch, "%.6g", value);
    cJSON *node = add_scratch(parent, key, cJSON_Raw);
    node->valuedouble = value;
    return node;
}

cJSON *view_share(cJSON *parent, const char *key, uint64_t part, uint64_t whole) {
    return part && whole ? view_real(parent, key, (double)part / (double)whole)
                         : view_number(parent, key, 0);
}

cJSON *view_address(cJSON *parent, const char *key, uint64_t address) {
    text_add_hex(&scratch, address);
    return add_scratch(parent, key, cJSON_String);
}

cJSON *view_ratio(cJSON *parent, const char *key, uint64_t hit, uint64_t total) {
    cJSON *ratio = view_object(parent, key);
    view_number(ratio, "hit", hit);
    view_number(ratio, "total", total);
    return ratio;
}

cJSON *view_alias(cJSON *parent, const char *key, const cJSON *node) {
    cJSON *alias = add(parent, key, node->type);
    alias->child = node->child;
    alias->valuestring = node->valuestring;
    alias->valuedouble = node->valuedouble;
    return alias;
}

/* Keys are short, so a call to strcmp() would cost more than this. */
static bool is_key(const char *name, const char *key) {
    for (; *name == *key; name++, key++)
        if (!*key)
            return true;
    return false;
}

cJSON *view_member(const cJSON *parent, const char *key) {
    for (cJSON *member = parent ? parent->child : NULL; member; member = member->next)
        if (member->string && is_key(member->string, key))
            return member;
    return NULL;
}

uint64_t view_printed_size(const cJSON *node) {
    uint64_t size = node->string ? strlen(node->string) + strlen("\"\":,") : 1;
    size += cJSON_IsRaw(node)   ? strlen(node->valuestring)
            : node->valuestring ? strlen(node->valuestring) + strlen("\"\"")
                                : strlen("false");
    for (const cJSON *child = node->child; child; child = child->next)
        size += view_printed_size(child);
    return size;
}
