#include "pipeline/stream/record.h"

#include "pipeline/base/memory.h"

#define DESCRIBE_FIELD(type, name, kind, rule)                                                     \
    {#name, offsetof(struct type##_record, name), FIELD_##kind, RULE_##rule},
#define DESCRIBE_FIELDS(name, NAME, number, class)                                                 \
    static const struct field name##_fields[] = {FIELDS_##name(DESCRIBE_FIELD, name)};
RECORD_TYPES(DESCRIBE_FIELDS)

#define DESCRIBE_RECORD(name, NAME, number, class)                                                 \
    [number] = {#name, name##_fields, COUNT_OF(name##_fields), sizeof(struct name##_record),       \
                CLASS_##class},
static const struct record_layout layouts[] = {RECORD_TYPES(DESCRIBE_RECORD)};

const struct record_layout *record_layout(uint64_t type) {
    return type < COUNT_OF(layouts) && layouts[type].name ? &layouts[type] : NULL;
}
