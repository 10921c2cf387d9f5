#include "pipeline/stream/record.h"

#define DESCRIBE_FIELD(type, name, kind, rule)                                                     \
    {#name, offsetof(struct type##_record, name), FIELD_##kind, RULE_##rule},
#define DESCRIBE_FIELDS(name, NAME, number, class)                                                 \
    static const struct field name##_fields[] = {FIELDS_##name(DESCRIBE_FIELD, name)};
RECORD_TYPES(DESCRIBE_FIELDS)

#define COMPARE_NUMBER compare_u64
#define COMPARE_SMALL compare_u64
#define COMPARE_HEX compare_u64
#define COMPARE_STRING record_compare_strings
#define COMPARE_BYTES record_compare_bytes
#define COMPARE_FIELD(type, name, kind, rule)                                                      \
    if (RULE_##rule == RULE_KEY && (order = COMPARE_##kind(a->name, b->name)))                     \
        return order;
#define DEFINE_COMPARISON(name, NAME, number, class)                                               \
    static int compare_##name##_keys(const void *left, const void *right) {                        \
        const struct name##_record *a = left, *b = right;                                          \
        int order;                                                                                 \
        FIELDS_##name(COMPARE_FIELD, name) return 0;                                               \
    }
RECORD_TYPES(DEFINE_COMPARISON) /* NOLINT(misc-redundant-expression) */

#define OR_IS_BYTES(type, name, kind, rule) || FIELD_##kind == FIELD_BYTES
#define DESCRIBE_RECORD(name, NAME, number, class)                                                 \
    [number] = {#name,                                                                             \
                name##_fields,                                                                     \
                COUNT_OF(name##_fields),                                                           \
                sizeof(struct name##_record),                                                      \
                CLASS_##class,                                                                     \
                false FIELDS_##name(OR_IS_BYTES, name),                                            \
                compare_##name##_keys},
static const struct record_layout layouts[] = {RECORD_TYPES(DESCRIBE_RECORD)};

const struct record_layout *record_layout(uint64_t type) {
    return type < COUNT_OF(layouts) && layouts[type].name ? &layouts[type] : NULL;
}
