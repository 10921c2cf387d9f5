/* The records of cycles from trace. They are numbered from 120 to 129. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_TIME_H
#define TRACEMILL_STREAM_SCHEMA_TIME_H

/* clang-format off */

#define TIME_RECORD_TYPES(R)

/* clang-format on */

#endif
