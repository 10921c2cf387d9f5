/* The records of figures by run. They are numbered from 150 to 159. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_NIGHTS_H
#define TRACEMILL_STREAM_SCHEMA_NIGHTS_H

/* clang-format off */

#define NIGHT_RECORD_TYPES(R)

/* clang-format on */

#endif
