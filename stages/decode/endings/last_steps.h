/* Keeps what led to each fault, and to each call of abort(), die() or panic(), for as long as its
 * frame is open. Those that are still open when the trace ends may be deaths. */
#ifndef TRACEMILL_DECODE_ENDINGS_LAST_STEPS_H
#define TRACEMILL_DECODE_ENDINGS_LAST_STEPS_H

#include "stages/decode/calltree/call_stack.h"

struct trail_step {
    uint32_t step; /* in the tracker's paths */
    uint32_t depth;
};

struct trail_steps {
    struct trail_step *items;
    size_t count, capacity;
};

struct death {
    struct ending_record record;    /* without its recording and places */
    struct location cause, handler; /* either module may be NULL */
    struct trail_steps stack, calls;
    bool is_in_kernel, has_handler;
    bool has_handler_returned, has_left_handler; /* the second: by a system call after that */

    /* Of the thread's last trace. */
    const struct fragment_record *last_fragment;
    bool is_cut;
};

/* A zeroed one is ready. */
struct last_steps {
    VEC(struct death *) deaths;
    struct table ended_processes; /* by pid: a thread's last step was exit_group() */
};

/* Its owner is a `struct last_steps`. */
extern const struct call_observer last_steps_observer;

void last_steps_free(struct last_steps *steps);

#endif
