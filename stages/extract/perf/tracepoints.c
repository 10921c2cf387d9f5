#include "stages/extract/perf/tracepoints.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <ctype.h>

enum { MOST_FIELDS = 64 };

static const char MAGIC[] = "\x17\x08\x44tracing";

static const char *take_string(struct cursor *cursor) {
    size_t size = cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0;
    return intern_bytes(cursor_take(cursor, size + 1));
}

static struct bytes take_block(struct cursor *cursor) {
    return cursor_take(cursor, cursor_u64(cursor));
}

static uint64_t number_after(const char *line, const char *label) {
    const char *at = strstr(line, label);
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

/* False for a field that is neither a number nor text. */
static bool classify(const char *declaration, bool is_signed, struct trace_field_record *field) {
    bool is_array = strchr(declaration, '[');
    if (is_array && !strstr(declaration, "char"))
        return false;
    field->kind = strstr(declaration, "__data_loc")  ? TRACE_FIELD_TEXT_AT
                  : strstr(declaration, "__rel_loc") ? TRACE_FIELD_TEXT_AFTER
                  : is_array                         ? TRACE_FIELD_TEXT
                  : is_signed                        ? TRACE_FIELD_SIGNED
                                                     : TRACE_FIELD_UNSIGNED;
    return field->size && (is_array || (field->size <= 8 && !strchr(declaration, '*')));
}

/* A line is like "field:char prev_comm[16]; offset:8; size:16; signed:0;". */
static void read_field(struct tracepoint *tracepoint, char *line) {
    char *end = strchr(line, ';');
    if (!end)
        return;
    *end = '\0';
    struct trace_field_record field = {.offset = number_after(end + 1, "offset:"),
                                       .size = number_after(end + 1, "size:")};
    if (!classify(line, number_after(end + 1, "signed:"), &field))
        return;
    if (end > line && end[-1] == ']' && strchr(line, '['))
        *(end = strrchr(line, '[')) = '\0';
    while (end > line && (isalnum((uint8_t)end[-1]) || end[-1] == '_'))
        end--;
    field.name = intern(end);
    if (*end && !string_starts_with(end, "common_") && tracepoint->fields.count < MOST_FIELDS)
        vec_push(&tracepoint->fields, field);
}

static void read_format(struct tracepoints *tracepoints, const char *system, struct bytes format) {
    struct text text = {0};
    text_add_bytes(&text, format.data, format.size);
    struct tracepoint tracepoint = {0};
    uint64_t id = 0;
    for (char *rest = (char *)text_string(&text), *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (string_starts_with(line, "name: "))
            tracepoint.name = intern_format("%.200s:%.200s", system, line + strlen("name: "));
        else if (string_starts_with(line, "ID:"))
            id = number_after(line, "ID:");
        else if (string_starts_with(line, "field:"))
            read_field(&tracepoint, line + strlen("field:"));
    }
    if (tracepoint.name && !tracepoints_find(tracepoints, id))
        table_at(&tracepoints->by_id, id, 0)->pointer = memory_copy(&tracepoint, sizeof tracepoint);
    else
        vec_free(&tracepoint.fields);
    text_free(&text);
}

static void read_system(struct tracepoints *tracepoints, const char *system,
                        struct cursor *cursor) {
    for (uint32_t left = cursor_u32(cursor); left && !cursor->overrun; left--) {
        struct bytes format = take_block(cursor);
        if (format.size)
            read_format(tracepoints, system, format);
    }
}

void tracepoints_read(struct tracepoints *tracepoints, struct bytes tracing_data) {
    if (!bytes_start_with(tracing_data, MAGIC, strlen(MAGIC)))
        return;
    struct cursor cursor = cursor_over(bytes_slice(tracing_data, strlen(MAGIC), SIZE_MAX));
    take_string(&cursor);    /* version */
    cursor_take(&cursor, 6); /* byte order, size of a long, size of a page */
    for (int header = 0; header < 2; header++) {
        take_string(&cursor);
        take_block(&cursor);
    }
    read_system(tracepoints, "ftrace", &cursor);
    for (uint32_t left = cursor_u32(&cursor); left && !cursor.overrun; left--)
        read_system(tracepoints, take_string(&cursor), &cursor);
}

const struct tracepoint *tracepoints_find(const struct tracepoints *tracepoints, uint64_t id) {
    const struct table_entry *entry = table_find(&tracepoints->by_id, id, 0);
    return entry ? entry->pointer : NULL;
}

void tracepoints_free(struct tracepoints *tracepoints) {
    for (struct table_entry *entry = NULL; (entry = table_next(&tracepoints->by_id, entry));)
        vec_free(&((struct tracepoint *)entry->pointer)->fields);
    table_free_pointers(&tracepoints->by_id);
}
