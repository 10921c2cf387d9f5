/* The C form of the records in schema.h: `struct map_record`, RECORD_MAP and so on. */
#ifndef TRACEMILL_STREAM_RECORD_H
#define TRACEMILL_STREAM_RECORD_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/memory.h"
#include "pipeline/stream/schema.h"
#include "pipeline/stream/values.h"

/* A struct has its fields in order, but the SMALL ones last, where they need no padding. */
#define WIDE_NUMBER(name) uint64_t name;
#define WIDE_HEX(name) uint64_t name;
#define WIDE_STRING(name) const char *name;
#define WIDE_BYTES(name) struct bytes name;
#define WIDE_SMALL(name)
#define NARROW_NUMBER(name)
#define NARROW_HEX(name)
#define NARROW_STRING(name)
#define NARROW_BYTES(name)
#define NARROW_SMALL(name) uint32_t name;

#define DECLARE_FIELD(type, name, kind, rule) WIDE_##kind(name)
#define DECLARE_NARROW(type, name, kind, rule) NARROW_##kind(name)
#define DECLARE_STRUCT(name, NAME, number, class)                                                  \
    struct name##_record {                                                                         \
        FIELDS_##name(DECLARE_FIELD, name) FIELDS_##name(DECLARE_NARROW, name)                     \
    };
RECORD_TYPES(DECLARE_STRUCT)

#define DECLARE_NUMBER(name, NAME, number, class) RECORD_##NAME = (number),
enum record_type { RECORD_TYPES(DECLARE_NUMBER) RECORD_TYPE_LIMIT };

/* Lets macros go from a record's lower-case name to its number. */
#define DECLARE_ALIAS(name, NAME, number, class) RECORD_NUMBER_##name = (number),
enum { RECORD_TYPES(DECLARE_ALIAS) };
#define RECORD_TYPE_OF(name) ((enum record_type)RECORD_NUMBER_##name)

#define DECLARE_MEMBER(name, NAME, number, class) struct name##_record name;
struct record {
    enum record_type type;
    union {
        RECORD_TYPES(DECLARE_MEMBER)
    } as;
};

enum field_kind { FIELD_NUMBER, FIELD_HEX, FIELD_STRING, FIELD_BYTES, FIELD_SMALL };
enum field_rule { RULE_KEY, RULE_SUM, RULE_MIN, RULE_MAX, RULE_STATUS };
enum record_class { CLASS_PASSING, CLASS_FACT, CLASS_DERIVED };

struct field {
    const char *name;
    size_t offset;
    enum field_kind kind;
    enum field_rule rule;
};

struct record_layout {
    const char *name;
    const struct field *fields;
    size_t field_count, size;
    enum record_class class;
    bool has_bytes;
    int (*compare_keys)(const void *left, const void *right);
};

static inline bool record_is_of_stacks(enum record_type type) {
    return (unsigned)type >= 60 && (unsigned)type < 80;
}

/* Whether the type tells of a build, whatever ran. None of these has a SUM, so a second copy of
 * such a record changes nothing, and a merge need not read it. */
static inline bool record_is_of_build(uint64_t type) {
    return type == RECORD_FUNCTION || type == RECORD_ROW || type == RECORD_INLINED ||
           type == RECORD_SOURCE || type == RECORD_DEFINITION || type == RECORD_REMOVED_LINE ||
           type == RECORD_JUMP_TARGET;
}

/* Whether the type holds source text. */
static inline bool record_is_text(enum record_type type) {
    return type == RECORD_SOURCE || type == RECORD_OTHER_TEXT;
}

/* NULL for a type that this version does not know. */
const struct record_layout *record_layout(uint64_t type);

/* The order of each kind of field. */
static inline int record_compare_strings(const char *left, const char *right) {
    return left == right ? 0 : strcmp(left ? left : "", right ? right : "");
}

static inline int record_compare_bytes(struct bytes left, struct bytes right) {
    return left.size != right.size || !left.size ? compare_u64(left.size, right.size)
                                                 : memcmp(left.data, right.data, left.size);
}

/* Not for a SMALL field. */
static inline uint64_t *field_number(const struct field *field, const void *record) {
    return (uint64_t *)((const char *)record + field->offset);
}

/* What a SMALL field holds of a number. */
static inline uint32_t record_small(uint64_t value) {
    return (uint32_t)min_u64(value, UINT32_MAX);
}

/* For any kind of number. */
static inline uint64_t field_get(const struct field *field, const void *record) {
    return field->kind == FIELD_SMALL ? *(const uint32_t *)((const char *)record + field->offset)
                                      : *field_number(field, record);
}

static inline void field_set(const struct field *field, void *record, uint64_t value) {
    if (field->kind == FIELD_SMALL)
        *(uint32_t *)((char *)record + field->offset) = record_small(value);
    else
        *field_number(field, record) = value;
}

static inline const char **field_string(const struct field *field, const void *record) {
    return (const char **)((const char *)record + field->offset);
}

static inline struct bytes *field_bytes(const struct field *field, const void *record) {
    return (struct bytes *)((const char *)record + field->offset);
}

#endif
