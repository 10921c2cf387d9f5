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
};

/* `time` is in the recording's nanoseconds, or 0. */
typedef void replay_handler(void *owner, const struct dated_event *dated, uint32_t cpu,
                            uint64_t time);

void replay_run(const struct replay *replay, replay_handler *handle, void *owner);
/* Writes flow records. */
void replay_write(const struct replay *replay, struct writer *out);

#endif
