/* The records of samples and call graphs, numbered from 60 to 79. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_STACKS_H
#define TRACEMILL_STREAM_SCHEMA_STACKS_H

#define STACK_RECORD_TYPES(R)

#endif
