/* The open frames of one traced thread. */
#ifndef TRACEMILL_DECODE_CALLTREE_CALL_STACK_H
#define TRACEMILL_DECODE_CALLTREE_CALL_STACK_H

#include "pipeline/stream/writer.h"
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
};

/* What all threads share. */
struct call_tracker {
    struct layouts layouts;
    struct paths paths;
    struct writer *out; /* NULL unless each call is written */
    const char *event;
    uint64_t instructions;    /* run so far, by all threads */
    uint64_t recursive_paths; /* so far: those that end in a function that is on them twice */
};

struct call_stack {
    struct call_tracker *tracker;
    struct call_record who; /* with the time and count of its latest instruction */
    VEC(struct open_frame) frames;
    size_t placed;    /* this many frames have their node */
    size_t announced; /* and this many have been counted and written */
    uint32_t sums;    /* of the innermost frame; valid if `has_sums` */
    bool has_sums;
    struct transfer next;
    uint64_t losses_seen; /* behind the count of all losses if one may have hit this thread */
};

void call_stack_push(struct call_stack *stack, struct open_frame frame);
/* Leaves every frame but the outermost `count`. */
void call_stack_keep(struct call_stack *stack, size_t count);
/* Counts and writes the new frames. A frame that is left before this is never counted. */
void call_stack_settle(struct call_stack *stack);
void call_stack_rename(struct call_stack *stack, const char *comm);
/* Forgets the frames. Those that follow come under `cut`, unless it is NULL. */
void call_stack_restart(struct call_stack *stack, const struct cut *cut);

#endif
