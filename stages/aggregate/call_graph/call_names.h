/* The functions that the frames of call paths stand for. */
#ifndef TRACEMILL_AGGREGATE_CALL_GRAPH_CALL_NAMES_H
#define TRACEMILL_AGGREGATE_CALL_GRAPH_CALL_NAMES_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"

/* A frame's function, and then those inlined into it there: a run of `call_names.runs`. */
struct name_run {
    uint32_t first, count;
};

struct call_names {
    const struct profile *profile;
    VEC(struct call_function_record) functions; /* without event, index or figures */
    VEC(uint32_t) runs;                         /* indexes of `functions` */
    struct table function_numbers, runs_by_frame;
};

struct name_run call_names_of(struct call_names *names, const struct frame_record *frame);
/* A total order, by name first. */
int call_names_compare(const struct call_function_record *left,
                       const struct call_function_record *right);
void call_names_free(struct call_names *names);

#endif
