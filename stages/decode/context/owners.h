/* Which thread a CPU ran, where trace or SPE does not say. In a container they hold no thread IDs,
 * or those of the host, while the AUX and switch records have the container's own. */
#ifndef TRACEMILL_DECODE_CONTEXT_OWNERS_H
#define TRACEMILL_DECODE_CONTEXT_OWNERS_H

#include "stages/decode/context/decode_context.h"

/* In nanoseconds; `end` is not part of it. */
struct time_span {
    uint64_t start, end;
};

static inline bool time_span_holds(struct time_span span, uint64_t time) {
    return time >= span.start && time < span.end;
}

enum crowd { CROWD_UNSEEN, CROWD_ONE_THREAD, CROWD_ONE_PROCESS, CROWD_PROCESSES };

/* Of one CPU during one fragment. */
struct owners {
    struct decode_context *context;
    const struct fragment_record *fragment;
    uint32_t cpu;
    const struct switch_list *switches; /* NULL if there are none */

    enum crowd crowd; /* who ran there; `last_tid` is valid once it is seen */
    uint32_t last_tid;
    struct time_span turn; /* `turn_tid` is valid for times in this */
    uint32_t turn_tid;

    /* Only for trace. */
    bool is_stated, is_dated, is_late;
};

struct owners owners_of(struct decode_context *context, const struct fragment_record *fragment,
                        uint32_t cpu);

/* Whether the recording's records mean that thread by the ID that a context packet holds. */
bool owners_accept(const struct owners *owners, uint32_t tid);
/* These two give NO_ID if nothing tells. `time` is on the clock of the records. */
uint32_t owners_at(struct owners *owners, uint64_t time);
uint32_t owners_of_undated_sample(struct owners *owners);

/* For trace, at a context packet and at a timestamp on the clock of the records. They give the
 * thread that runs from here on, or NO_ID for no change. `tid` is NO_ID if the packet names none.
 * `has_run`: the current thread has been given code since tracing last started. */
uint32_t owners_take_context(struct owners *owners, uint32_t tid);
uint32_t owners_take_time(struct owners *owners, uint64_t time, uint32_t current, bool has_run);
void owners_end_trace(struct owners *owners);

/* Once the workers have stopped: says whether any owner was a guess. */
void owners_report(const struct decode_context *context, struct profile *out);

#endif
