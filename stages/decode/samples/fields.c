#include "stages/decode/samples/fields.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <inttypes.h>

/* Numbers from here on count by their power of two, unless they name a thread. */
enum { FIRST_INEXACT = 1 << 13, LONGEST_TEXT = 200 };

const struct trace_field_record *fields_named(const struct fields *fields, const char *name) {
    vec_each (field, &fields->all)
        if (string_equals(field->name, name))
            return field;
    return NULL;
}

static bool is_text(const struct trace_field_record *field) {
    return field->kind >= TRACE_FIELD_TEXT;
}

bool field_read_number(const struct trace_field_record *field, struct bytes raw, uint64_t *value) {
    struct bytes bytes = bytes_slice(raw, field->offset, field->size);
    if (!bytes.size || bytes.size != field->size || bytes.size > 8)
        return false;
    bool is_negative = field->kind == TRACE_FIELD_SIGNED && bytes.data[bytes.size - 1] >> 7;
    *value = is_negative ? UINT64_MAX : 0;
    for (size_t i = bytes.size; i-- > 0;)
        *value = *value << 8 | bytes.data[i];
    return true;
}

/* A __data_loc or __rel_loc field holds an offset in its low half and a size in its high half. */
enum { DATA_LOC_SIZE_SHIFT = 16 };

static const char *read_text(const struct trace_field_record *field, struct bytes raw) {
    uint64_t offset = field->offset, size = field->size, locator = 0;
    if (field->kind != TRACE_FIELD_TEXT) {
        field_read_number(field, raw, &locator);
        offset =
            (locator & UINT16_MAX) + (field->kind == TRACE_FIELD_TEXT_AFTER ? offset + size : 0);
        size = locator >> DATA_LOC_SIZE_SHIFT;
    }
    return intern_bytes(bytes_slice(raw, offset, min_u64(size, LONGEST_TEXT)));
}

static bool is_negative(const struct trace_field_record *field, uint64_t value) {
    return field->kind == TRACE_FIELD_SIGNED && (int64_t)value < 0;
}

static bool is_exact(const struct trace_field_record *field, uint64_t magnitude) {
    return magnitude < FIRST_INEXACT || string_ends_with(field->name, "pid");
}

static uint64_t round_down(const struct trace_field_record *field, uint64_t value) {
    uint64_t magnitude = is_negative(field, value) ? -value : value;
    if (!is_exact(field, magnitude))
        magnitude = 1ULL << (63 - __builtin_clzll(magnitude));
    return is_negative(field, value) ? -magnitude : magnitude;
}

void fields_count(struct fields *fields, struct bytes raw) {
    for (size_t i = 0; raw.size && i < fields->all.count; i++) {
        const struct trace_field_record *field = &fields->all.items[i];
        uint64_t value;
        if (is_text(field))
            table_at(&fields->counts, i, table_key(read_text(field, raw)))->number++;
        else if (field_read_number(field, raw, &value))
            table_at(&fields->counts, i, round_down(field, value))->number++;
    }
}

static const char *describe_number(const struct trace_field_record *field, uint64_t value) {
    /* The other states have had different numbers in different kernels. */
    static const char *const states[] = {"0 (runnable)", "1 (sleeping)", "2 (uninterruptible)"};
    if (string_equals(field->name, "prev_state") && value < COUNT_OF(states))
        return states[value];
    const char *sign = is_negative(field, value) ? "-" : "";
    uint64_t magnitude = *sign ? -value : value;
    if (is_exact(field, magnitude))
        return intern_format("%s%" PRIu64, sign, magnitude);
    return intern_format(magnitude >> 32 ? "%s%#" PRIx64 " to %s%#" PRIx64
                                         : "%s%" PRIu64 " to %s%" PRIu64,
                         sign, magnitude, sign, 2 * magnitude - 1);
}

void fields_publish(const struct fields *fields, const char *event, struct profile *out) {
    for (const struct table_entry *entry = NULL; (entry = table_next(&fields->counts, entry));) {
        const struct trace_field_record *field = &fields->all.items[entry->first];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the key is an interned string */
        const char *value = is_text(field) ? (const char *)(uintptr_t)entry->second
                                           : describe_number(field, entry->second);
        profile_add(out, field_value, event, field->name, value, entry->number);
    }
}

void fields_free(struct fields *fields) {
    vec_free(&fields->all);
    table_free(&fields->counts);
}
