/* The records that tell merged runs apart, numbered from 80 to 99. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_RUNS_H
#define TRACEMILL_STREAM_SCHEMA_RUNS_H

#define RUN_RECORD_TYPES(R)

#endif
