/* Counts the values in the fields of one tracepoint's samples. A zeroed one is empty. */
#ifndef TRACEMILL_DECODE_SAMPLES_FIELDS_H
#define TRACEMILL_DECODE_SAMPLES_FIELDS_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"

struct fields {
    VEC(struct trace_field_record) all;
    struct table counts; /* by index, and a number or an interned string */
};

/* NULL if there is none of that name. */
const struct trace_field_record *fields_named(const struct fields *fields, const char *name);
/* False if the raw data does not hold it. */
bool field_read_number(const struct trace_field_record *field, struct bytes raw, uint64_t *value);
void fields_count(struct fields *fields, struct bytes raw);
void fields_publish(const struct fields *fields, const char *event, struct profile *out);
void fields_free(struct fields *fields);

#endif
