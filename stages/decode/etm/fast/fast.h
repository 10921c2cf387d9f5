/* The fast engine: A64 trace from an ETMv4 or ETE unit that does not speculate. */
#ifndef TRACEMILL_DECODE_ETM_FAST_FAST_H
#define TRACEMILL_DECODE_ETM_FAST_FAST_H

#include "stages/decode/etm/fast/legs.h"
#include "stages/decode/etm/fast/timed_runs.h"
#include "stages/decode/etm/flow/engine.h"
#include "stages/decode/etm/protocol/packets.h"

struct fast_engine {
    struct flow *flow;
    struct handover *handover;
    struct runs *runs;
    struct legs *legs;        /* takes the place of `runs` if the return stack is on; else NULL */
    struct timed_runs *timed; /* the same, if the unit counts cycles and has no return stack */

    /* What the packets since the last reset said. */
    uint64_t addresses[ADDRESS_HISTORY]; /* the newest first; Trace Info zeroes them */
    uint64_t ticks;                      /* valid if `ticks_are_known` */
    bool ticks_are_known;                /* a timestamp has come since the last Trace Info */
    uint64_t after_address; /* the position at which a context completes the last address */

    /* From an Exception packet to its address. The other two are valid only then. */
    bool awaits_return_address;
    bool exception_is_at_target;
    unsigned exception_type;
};

bool fast_engine_takes(const struct trace_unit_record *unit);
/* `position` is that of the first byte, among all of the CPU's bytes. */
struct engine_result fast_engine_decode(struct fast_engine *engine, struct bytes bytes,
                                        uint64_t position);
/* Forgets all that earlier packets said. */
void fast_engine_reset(struct fast_engine *engine);

#endif
