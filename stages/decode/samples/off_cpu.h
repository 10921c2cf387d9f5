/* How long threads stayed off the CPU, by the stack that they left it with. Samples come out of
 * order, so this keeps a few words for each switch. A zeroed one is empty. */
#ifndef TRACEMILL_DECODE_SAMPLES_OFF_CPU_H
#define TRACEMILL_DECODE_SAMPLES_OFF_CPU_H

#include "stages/decode/context/decode_context.h"
#include "stages/decode/samples/threads.h"

struct turn {
    uint64_t time;
    uint32_t tid;
    uint32_t node;        /* of the path that it left with; 0 if the options leave the sample out */
    uint32_t thread_sums; /* of that sample */
    bool is_out;
};

struct off_cpu {
    VEC(struct turn) turns;
};

/* Adds the waits to `paths` and `threads`, and their measure and problems to `out`. */
void off_cpu_finish(struct off_cpu *off_cpu, const struct decode_context *context,
                    struct paths *paths, struct threads *threads, struct profile *out);

#endif
