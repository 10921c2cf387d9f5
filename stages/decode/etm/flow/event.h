/* What the flow of one CPU is made of. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_EVENT_H
#define TRACEMILL_DECODE_ETM_FLOW_EVENT_H

#include "stages/decode/context/tasks.h"
#include "stages/decode/etm/flow/blocks.h"

enum event_kind {
    EVENT_RANGE,     /* `block` ran; `detail` is its outcome */
    EVENT_EDGE,      /* from `block` to `target`, where the code does not say so itself */
    EVENT_EXCEPTION, /* `detail` is an enum exception_type; `block` is where it will return to */
    EVENT_EXCEPTION_RETURN,
    EVENT_GAP,           /* `detail` is an enum gap_cause */
    EVENT_CONTRADICTION, /* `detail` is an enum contradiction; `value` counts what was dropped */
    EVENT_UNREADABLE,    /* code ran at `block`, which is absent */
    EVENT_PATCHABLE,     /* the flow came to the end of `block`, whose next word may be patched */
    EVENT_TIME,          /* a timestamp of `value` ticks */
    EVENT_BIAS,          /* the flow moved to a map whose run-time addresses are `value` higher */
    EVENT_CYCLES,        /* `value` cycles that no range has; `detail` is an enum cycles_apart */
};

enum cycles_apart {
    CYCLES_AFTER_GAP, /* the first count after a gap, which can include untraced time */
    CYCLES_UNPLACED,  /* of code that could not be followed */
    CYCLES_UNKNOWN,   /* the trace unit says that it does not know the count */
};

enum gap_cause { GAP_TRACE_ON, GAP_LOST, GAP_DAMAGED, GAP_CONTRADICTION, GAP_UNREADABLE };

enum contradiction {
    CONTRADICTION_NOT_TAKEN,
    CONTRADICTION_NO_TARGET,
    CONTRADICTION_ADDRESS,
    CONTRADICTION_EXCEPTION,
    CONTRADICTION_DATA,
};

struct flow_event {
    enum event_kind kind;
    unsigned detail;
    struct block *block;
    union {
        struct block *target;
        uint64_t millicycles; /* of a range in a timeline; 0 if it was not timed */
    };
    uint64_t value; /* unless said otherwise, the run-time address of `block` less its own */
};

const char *exception_name(unsigned type);
const char *gap_name(enum gap_cause cause);
const char *contradiction_name(enum contradiction contradiction);

#endif
