/* Follows one CPU through the code, for either engine, and checks the trace against it.
 *
 * What ran since the trace last stated an address is pending. The next address that fits confirms
 * it; a contradiction drops it, and the flow resumes at the next address. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_FLOW_H
#define TRACEMILL_DECODE_ETM_FLOW_FLOW_H

#include "stages/decode/etm/flow/tally.h"
#include "stages/decode/etm/flow/timeline.h"
#include "stages/decode/etm/flow/view.h"

enum { RETURN_STACK_SIZE = 16 };

struct step {
    struct block *block;
    uint64_t taken;
};

/* An event that is pending, and comes before the step of that number. */
struct mark {
    size_t step;
    struct flow_event event;
};

struct flow {
    /* Set by the owner. */
    struct view view;
    struct tally *tally;
    struct timeline *timeline; /* takes the events instead of the tally, if not NULL */
    const struct trace_unit_record *unit;
    uint64_t weight;
    bool guess_failed; /* the trace contradicted a map that was only the likelier of two */

    struct thread thread;
    bool is_chosen;
    bool has_info, has_context; /* after a break, nothing counts until both have come, in order */

    struct block *block; /* runs next; NULL if that is not known */
    uint64_t bias;
    struct block *source; /* a taken branch whose target is still to come */

    uint64_t unlinked_atoms; /* so far: those that took more than following a link */
    VEC(struct step) steps;
    VEC(struct mark) marks;
    uint64_t first_bias; /* of the first pending step */

    uint64_t returns[RETURN_STACK_SIZE]; /* a ring */
    unsigned return_top, return_depth;
    bool returns_are_incomplete;

    bool is_in_gap, gap_is_owed;
    enum gap_cause owed_cause;
};

/* Call after filling in the owner's fields. `tid` holds until the trace names a thread. */
void flow_start(struct flow *flow, uint32_t tid);
void flow_free(struct flow *flow);

/* `atoms` has the oldest in bit 0, and 1 for taken. */
void flow_atoms(struct flow *flow, uint64_t atoms, unsigned count);
void flow_address(struct flow *flow, uint64_t address);
/* `tid` is NO_ID if the packet names no thread. */
void flow_context(struct flow *flow, uint32_t tid);
/* `address` is the preferred return address. `at_target`: also the last branch's target. */
void flow_exception(struct flow *flow, unsigned type, uint64_t address, bool at_target);
void flow_exception_return(struct flow *flow);
void flow_timestamp(struct flow *flow, uint64_t ticks);
void flow_synchronize(struct flow *flow);
/* Tracing stopped and starts again. After GAP_DAMAGED, what was pending is dropped. */
void flow_gap(struct flow *flow, enum gap_cause cause);
void flow_end(struct flow *flow);

/* Whether the next atom's block is known, taking it from the return stack if need be. */
bool flow_is_placed(struct flow *flow);
/* Moves the flow without a check. */
void flow_jump(struct flow *flow, uint64_t address);

/* For trace that OpenCSD alone can follow, and that is taken as it comes. `model` is at `start`. */
void flow_given_range(struct flow *flow, uint64_t start, struct block model, bool taken);
void flow_given_exception(struct flow *flow, unsigned type, uint64_t address);
void flow_given_unreadable(struct flow *flow, uint64_t address);

static inline void flow_count(struct flow *flow, enum figure figure, uint64_t amount) {
    flow->tally->figures[figure] += amount * flow->weight;
}

#endif
