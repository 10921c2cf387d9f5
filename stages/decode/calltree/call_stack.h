/* The open frames of one traced thread. */
#ifndef TRACEMILL_DECODE_CALLTREE_CALL_STACK_H
#define TRACEMILL_DECODE_CALLTREE_CALL_STACK_H

#include "stages/decode/calltree/landmarks.h"
#include "stages/decode/etm/replay.h"
#include "stages/decode/samples/paths.h"
#include "stages/decode/unwind/layouts.h"

/* How control leaves the last block that a thread ran. Addresses are run-time ones. */
struct transfer {
    enum {
        GO_UNKNOWN, /* at the start, and after a loss */
        GO_ONWARD,  /* to the next instruction */
        GO_JUMP,
        GO_CALL,
        GO_RETURN,
        GO_FROM_BARRIER, /* into or out of an exception, or out of code that was not traced */
    } kind;
    uint64_t target;             /* 0 if the code does not say */
    uint64_t return_to;          /* valid for GO_CALL */
    bool after_gap;              /* trace was off since the block */
    bool after_exception_return; /* valid for GO_FROM_BARRIER */
    struct module *unreadable;   /* what ran in the gap, if that is known */
};

/* A thread's clocks at one moment. */
struct reading {
    uint64_t ticks; /* 0 if the trace has no timestamps */
    uint64_t millicycles, instructions;
    uint64_t unknown_counts; /* of cycles */
    uint64_t blocks;         /* that all threads have run */
};

enum frame_role {
    ENTERED_BY_CALL,
    ENTERED_BY_JUMP, /* a tail call: it returns for the frame below too */
    ENTERED_UNSEEN,  /* the trace does not show its entry, so no call is counted */
    /* A barrier is no function's frame. It parts the frames above it from those below. */
    BARRIER_EXCEPTION,
    BARRIER_UNTRACED,
};

struct open_frame {
    enum frame_role role;
    uint32_t step;               /* in the tracker's paths */
    uint32_t node;               /* the same; valid in the stack's first `placed` frames */
    const struct module *module; /* NULL for a barrier or a cut */
    struct function_span span;   /* valid with `module` */
    uint64_t return_to;          /* 0 if it is not known */
    uint64_t call_sites;         /* a bit for each return address of its calls: call_site_bit() */
    bool is_stub, is_binding;    /* a stub gives way to its target; so does the lazy binder */
    struct transfer interrupted; /* valid for BARRIER_EXCEPTION */
    unsigned exception;          /* the same; an enum exception_type */
    bool has_traced_handler;     /* the same */
    struct reading entered;
    const struct block *last; /* that it ran itself; NULL before the first */

    /* The observer's. */
    void *note;
    uint32_t thread_sum;
    bool dispatches;
};

struct call_stack;

/* What is told of the calls as they are followed. Each hook is optional. */
struct call_observer {
    /* The frame at `index` is counted. */
    void (*enter)(struct call_stack *stack, size_t index);
    /* The innermost frame goes, counted or not. `end` is NULL unless the flow was seen to leave. */
    void (*leave)(struct call_stack *stack, const struct reading *end);
    /* The innermost frame is about to run a block. */
    void (*run)(struct call_stack *stack, const struct dated_event *dated);
    /* Returns the note of the barrier that is about to be pushed. */
    void *(*interrupt)(struct call_stack *stack, const struct flow_event *exception);
    /* The trace is over, and the frames are still there. */
    void (*end)(struct call_stack *stack);
};

/* What all threads share. */
struct call_tracker {
    struct layouts layouts;
    struct paths paths;
    struct landmarks landmarks;
    const struct decode_context *context;
    const struct call_observer *observer;
    void *owner; /* the observer's */
    const char *event;
    uint64_t instructions, blocks; /* run so far, by all threads */
    uint64_t recursive_paths;      /* so far: those that end in a function that is on them twice */
};

struct call_stack {
    struct call_tracker *tracker;
    uint32_t cpu; /* as replay_own_cpu() gives it */
    uint32_t pid, tid;
    const char *comm;
    struct replay_source source; /* of its latest event */
    struct reading now;
    const struct reading *returned; /* when it did, if an exception came between; else NULL */
    struct reading interrupted_at;  /* what that points at */
    void *note;                     /* the observer's; freed with the stack */
    VEC(struct open_frame) frames;
    size_t placed;    /* this many frames have their node */
    size_t announced; /* and this many have been counted */
    uint32_t sums;    /* of the innermost frame; valid if `has_sums` */
    bool has_sums;
    struct transfer next;
    uint64_t losses_seen; /* behind the count of all losses if one may have hit this thread */
    bool is_cut;          /* trace was lost just after its latest event */
};

void call_stack_push(struct call_stack *stack, struct open_frame frame);
/* Leaves every frame but the outermost `count`. */
void call_stack_keep(struct call_stack *stack, size_t count);
/* The same, where their ends were not seen. */
void call_stack_cut(struct call_stack *stack, size_t count);
/* Counts the new frames. A frame that is left before this is never counted. */
void call_stack_settle(struct call_stack *stack);
void call_stack_rename(struct call_stack *stack, const char *comm);
/* Forgets the frames. Those that follow come under `cut`, unless it is NULL. */
void call_stack_restart(struct call_stack *stack, const struct cut *cut);

/* How long the innermost frame took, if it ends at `end`. Sets `*unit`. */
uint64_t call_stack_duration(const struct call_stack *stack, const struct reading *end,
                             enum duration_unit *unit);
/* UNIT_NANOSECONDS or UNIT_TICKS. */
enum duration_unit call_stack_tick_unit(const struct call_stack *stack);
/* From one timestamp to another, in that unit. */
uint64_t call_stack_time_between(const struct call_stack *stack, uint64_t from, uint64_t to);
/* On perf's clock; 0 if the trace is not. */
uint64_t call_stack_time_of(const struct call_stack *stack, uint64_t ticks);

#endif
