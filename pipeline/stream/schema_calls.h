/* The records of single calls and of how threads ended. They are numbered from 130 to 149. See
 * schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_CALLS_H
#define TRACEMILL_STREAM_SCHEMA_CALLS_H

/* clang-format off */

#define CALL_RECORD_TYPES(R)

/* clang-format on */

#endif
