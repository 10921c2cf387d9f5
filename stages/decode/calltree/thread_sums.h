/* What each traced thread ran itself in each function. */
#ifndef TRACEMILL_DECODE_CALLTREE_THREAD_SUMS_H
#define TRACEMILL_DECODE_CALLTREE_THREAD_SUMS_H

#include "stages/decode/calltree/call_stack.h"

struct thread_sum {
    uint32_t pid, tid, step;
    const char *comm;
    uint64_t instructions, millicycles;
};

/* A zeroed one is ready. */
struct thread_sums {
    VEC(struct thread_sum) all;
    struct table numbers; /* from 1 */
};

/* `range` runs in the innermost frame. */
void thread_sums_add(struct thread_sums *sums, struct call_stack *stack,
                     const struct flow_event *range);
/* Adds thread_sample records, which add up to the totals of the two events. */
void thread_sums_publish(const struct thread_sums *sums, const struct call_tracker *tracker,
                         struct profile *out);
void thread_sums_free(struct thread_sums *sums);

#endif
