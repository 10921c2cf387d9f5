/* The formats of a recording's tracepoints, from its tracing data. */
#ifndef TRACEMILL_EXTRACT_PERF_TRACEPOINTS_H
#define TRACEMILL_EXTRACT_PERF_TRACEPOINTS_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/record.h"

struct tracepoint {
    const char *name;                      /* "sched:sched_switch" */
    VEC(struct trace_field_record) fields; /* without pointers, arrays and those that all have */
};

struct tracepoints {
    struct table by_id;
};

/* Keeps what comes before any damage. */
void tracepoints_read(struct tracepoints *tracepoints, struct bytes tracing_data);
/* `id` is an event's config. NULL if the recording does not describe it. */
const struct tracepoint *tracepoints_find(const struct tracepoints *tracepoints, uint64_t id);
void tracepoints_free(struct tracepoints *tracepoints);

#endif
