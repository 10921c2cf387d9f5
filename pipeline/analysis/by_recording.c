#include "pipeline/analysis/by_recording.h"

#include "pipeline/base/intern.h"
#include "pipeline/stream/framing.h"

bool by_recording_keeps(enum record_type type) {
    static const enum record_type types[] = {
        RECORD_COUNTER, RECORD_RANGE,   RECORD_EDGE, RECORD_SPE_INSTRUCTION, RECORD_SPE_LOAD,
        RECORD_SPE_CPU, RECORD_MEASURE, RECORD_PATH, RECORD_THREAD_SAMPLE,   RECORD_TIMING};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i] == type)
            return true;
    return false;
}

static void pack_field(struct text *out, const struct field *field, const void *row,
                       const void *before) {
    if (field->kind != FIELD_STRING) {
        uint64_t value = field_get(field, row);
        add_varint(out, field->rule == RULE_KEY ? zigzag(value - field_get(field, before)) : value);
        return;
    }
    const char *string = *field_string(field, row);
    bool is_same = !record_compare_strings(string, *field_string(field, before));
    add_varint(out, is_same ? 0 : strlen(string) + 1);
    if (!is_same)
        text_add(out, string);
}

/* docs/record-format.md has the coding. */
static void pack_rows(struct text *out, enum record_type type, const struct record_array *array) {
    const struct record_layout *layout = record_layout(type);
    static const struct record zeros;
    const void *before = &zeros.as;
    for (size_t i = 0; i < array->count; i++) {
        const void *row = (const char *)array->items + i * layout->size;
        if (type == RECORD_EDGE && ((const struct edge_record *)row)->kind == EDGE_RETURN)
            continue;
        bool is_first = !out->size;
        if (is_first)
            add_varint(out, layout->field_count);
        for (size_t f = 0; is_first && f < layout->field_count; f++)
            add_varint(out, layout->fields[f].kind == FIELD_STRING);
        for (size_t f = 0; f < layout->field_count; f++)
            pack_field(out, &layout->fields[f], row, before);
        before = row;
    }
}

void by_recording_pack(struct profile *profile, const char *recording,
                       const struct profile *facts) {
    struct text rows = {0};
    for (enum record_type type = 0; type < RECORD_TYPE_LIMIT; type++) {
        if (!facts->arrays[type].count || !by_recording_keeps(type))
            continue;
        rows.size = 0;
        pack_rows(&rows, type, &facts->arrays[type]);
        if (rows.size)
            profile_add(profile, recording_rows, recording, type, text_bytes(&rows), 1);
    }
    text_free(&rows);
}

/* `field` is NULL if this version does not know it. */
static void unpack_field(struct cursor *cursor, bool is_string, const struct field *field,
                         void *row, uint64_t times) {
    uint64_t code = take_varint(cursor);
    struct bytes string = is_string && code ? cursor_take(cursor, code - 1) : (struct bytes){0};
    if (!field || is_string != (field->kind == FIELD_STRING))
        return;
    if (!is_string)
        field_set(field, row,
                  field->rule == RULE_KEY   ? field_get(field, row) + unzigzag(code)
                  : field->rule == RULE_SUM ? code * times
                                            : code);
    else if (code)
        *field_string(field, row) = intern_bytes(string);
}

static void unpack_rows(const struct recording_rows_record *packed, struct profile *facts) {
    const struct record_layout *layout = record_layout(packed->type);
    if (!layout || !by_recording_keeps((enum record_type)packed->type))
        return;
    struct record row;
    memset(&row, 0, sizeof row);
    for (size_t f = 0; f < layout->field_count; f++)
        if (layout->fields[f].kind == FIELD_STRING)
            *field_string(&layout->fields[f], &row.as) = intern("");
    struct cursor cursor = cursor_over(packed->rows);
    struct bytes kinds = cursor_take(&cursor, take_varint(&cursor));
    while (kinds.size && cursor.left) {
        for (size_t f = 0; f < kinds.size; f++)
            unpack_field(&cursor, kinds.data[f],
                         f < layout->field_count ? &layout->fields[f] : NULL, &row.as,
                         packed->times);
        if (cursor.overrun)
            return;
        profile_put_interned(facts, (enum record_type)packed->type, &row.as);
    }
}

void by_recording_unpack(const struct profile *profile, const char *recording,
                         enum record_type type, struct profile *facts) {
    struct recording_rows_slice all =
        profile_match(profile, recording_rows, type ? 2 : 1, recording, type);
    slice_each (packed, all)
        unpack_rows(packed, facts);
    if (all.count || profile_all(profile, recording).count != 1)
        return;
    for (enum record_type each = 0; each < RECORD_TYPE_LIMIT; each++) {
        const struct record_array *array = &profile->arrays[each];
        if (!array->count || (type && each != type) || !by_recording_keeps(each))
            continue;
        for (size_t i = 0; i < array->count; i++)
            profile_put_interned(facts, each,
                                 (const char *)array->items + i * record_layout(each)->size);
    }
}
