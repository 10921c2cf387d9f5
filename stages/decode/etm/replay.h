/* The flow in order: each CPU's trace is decoded again, a chunk at a time, and the CPUs merge by
 * time. It comes after etm_finish(), and leaves out what the options do not choose. */
#ifndef TRACEMILL_DECODE_ETM_REPLAY_H
#define TRACEMILL_DECODE_ETM_REPLAY_H

#include "stages/decode/etm/etm.h"
#include "stages/decode/etm/flow/timeline.h"

struct replay {
    struct etm_worker *worker; /* owns the blocks that events point at */
    struct decode_context *context;
    struct piece *const *pieces; /* whole fragments */
    size_t count;
    bool ignores_times; /* it takes in what --time leaves out */
};

/* Where an event comes from. */
struct replay_source {
    const struct fragment_record *fragment;
    const struct trace_unit_record *unit;
    uint32_t cpu;
    uint64_t time;     /* in the recording's nanoseconds, or 0 */
    bool follows_skip; /* some of this CPU's trace was left out on purpose just before */
};

/* False ends the replay. */
typedef bool replay_handler(void *owner, const struct dated_event *dated,
                            const struct replay_source *source);

/* The idle task and the threads that are not known are told apart by their CPU. */
static inline uint32_t replay_own_cpu(uint32_t tid, uint32_t cpu) {
    return tid && tid != NO_ID ? NO_ID : cpu;
}

void replay_run(const struct replay *replay, replay_handler *handle, void *owner);
/* Writes flow records. */
void replay_write(const struct replay *replay, struct writer *out);

#endif
