/* The records of data types. They are numbered from 160 to 179. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_TYPES_H
#define TRACEMILL_STREAM_SCHEMA_TYPES_H

/* clang-format off */

#define DATA_TYPE_RECORD_TYPES(R)

/* clang-format on */

#endif
