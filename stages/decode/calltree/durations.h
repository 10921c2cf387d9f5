/* How long each call and each exception took, as histograms. */
#ifndef TRACEMILL_DECODE_CALLTREE_DURATIONS_H
#define TRACEMILL_DECODE_CALLTREE_DURATIONS_H

#include "stages/decode/calltree/call_stack.h"
#include "stages/decode/calltree/thread_sums.h"

enum { SLOWEST_KEPT = 3 };

/* A thread's part of a stretch of the trace in order, as `blocks` counts it. */
struct window {
    uint64_t from, to;
    uint32_t tid, own_cpu;
};

/* Blocks in a row from one CPU's part of one fragment. It lasts until the next turn. */
struct turn {
    uint64_t first; /* as `blocks` counts it */
    const struct fragment_record *fragment;
    uint32_t cpu;
};

struct turns {
    struct turn *items;
    size_t count, capacity;
};

struct single_call {
    uint64_t duration, time, ticks;
    struct window window;
    uint32_t cpu, pid;
    const char *comm;
    uint32_t caller; /* its node in the tracker's paths; 0 if it has none */
};

struct bucket {
    uint64_t floor, count, total, least, most;
    struct window example;
};

/* A function or a kind of exception, in one unit. See TIMED_FIELDS. */
struct timed {
    const char *exception, *system_call; /* each may be NULL */
    struct location function;            /* and so may its module */
    enum duration_unit unit;
    uint64_t count;
    bool dispatches; /* it leads to system calls or interrupts of all kinds, so no call is usual */
    VEC(struct bucket) buckets;               /* in order */
    struct single_call slowest[SLOWEST_KEPT]; /* in order; as many as there were calls */
};

/* A zeroed one is ready. */
struct durations {
    VEC(struct timed *) all; /* in the order in which they first ended */
    struct table by_key;
    struct turns turns;
    struct thread_sums threads;
    VEC(uint64_t) millicycles; /* beside the first of the paths' sums */
    struct tick_intervals_record intervals[UNIT_COUNT];
    uint64_t unknown; /* calls that were seen whole, and that no count or timestamp measures */
};

/* Its owner is a `struct durations`. */
extern const struct call_observer durations_observer;

const struct bucket *timed_median(const struct timed *timed);
/* Has the later stages name its function. Returns the identity of that image, or NULL. */
const char *timed_publish(const struct timed *timed, struct modules *modules, struct profile *out);
void durations_publish(const struct durations *durations, struct modules *modules,
                       struct profile *out);
void durations_free(struct durations *durations);

#endif
