/* Follows one CPU through the code, for either engine, and checks the trace against it.
 *
 * What ran since the trace last stated an address is pending. The next address that fits confirms
 * it; a contradiction drops it, and the flow resumes at the next address.
 *
 * Once it has started, a flow changes only through the functions here. Packets and elements are
 * named as in Arm IHI 0064. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_FLOW_H
#define TRACEMILL_DECODE_ETM_FLOW_FLOW_H

#include "stages/decode/context/owners.h"
#include "stages/decode/etm/flow/pending.h"
#include "stages/decode/etm/flow/return_stack.h"
#include "stages/decode/etm/flow/view.h"
#include "stages/decode/etm/flow/watch.h"

/* A unit that starts again sends a Trace Info, the address at which it starts, and only then Trace
 * On. So the next packet decides whether the flow before leads to that address. */
enum restart { RESTART_NONE, RESTART_AFTER_TRACE_INFO, RESTART_HOLDS_ADDRESS };

struct flow {
    /* Set by the owner. */
    struct view view;
    struct publisher publisher;
    struct owners owners;
    const struct trace_unit_record *unit;

    /* After a break, nothing counts until a Trace Info and then a context have come. */
    bool has_trace_info, has_context;

    /* At most one of the two is not NULL. With neither, atoms are ignored until an address comes.
     */
    struct block *block;       /* runs next */
    struct block *open_branch; /* was taken, and its target is still to come */
    uint64_t bias;             /* run-time address less the block's own; valid with `block` */

    enum restart restart;
    uint64_t held_address; /* valid with RESTART_HOLDS_ADDRESS */

    struct watch watch;
    struct pending pending;
    struct return_stack returns; /* empty unless the unit has one */

    uint64_t unlinked_atoms; /* so far: those that took more than following a link */
    bool guess_failed;       /* the trace contradicted a map that was only the likelier of two */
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
/* Since the last count, with the threshold added; 0 if the count is unknown. */
void flow_cycles(struct flow *flow, uint64_t cycles);
void flow_trace_info(struct flow *flow);
void flow_set_threshold(struct flow *flow, uint32_t threshold);
/* The engine looks for an A-sync again. */
void flow_lose_synchronization(struct flow *flow);
/* Tracing stopped and starts again. After GAP_DAMAGED, what was pending is dropped. */
void flow_gap(struct flow *flow, enum gap_cause cause);
/* Confirms what is pending, and forgets where the flow is. */
void flow_end(struct flow *flow);

/* Whether the next atom's block is known, taking it from the return stack if need be. */
bool flow_knows_pc(struct flow *flow);

/* These take the caller's word, with no check against the code. */
void flow_jump(struct flow *flow, uint64_t address);
/* What is pending ran. */
void flow_confirm(struct flow *flow);
/* The block ran. Where the flow goes on is not known. */
void flow_run_block(struct flow *flow, struct block *block, bool taken);
/* An exception came, with nothing more run before it. */
void flow_interrupt(struct flow *flow, unsigned type, uint64_t address);
/* There is no code to read at the next block. */
void flow_enter_absent_code(struct flow *flow);

/* For a caller that has itself counted all that ran up to `block`. Nothing may be pending. */
static inline void flow_skip_to(struct flow *flow, struct block *block, uint64_t bias) {
    flow->block = block;
    flow->bias = bias;
}

/* The same where steps may be pending, and `block` may be a branch that awaits its target. */
static inline void flow_resume_at(struct flow *flow, struct block *block, bool awaits_target,
                                  uint64_t bias) {
    flow_skip_to(flow, awaits_target ? NULL : block, bias);
    flow->open_branch = awaits_target ? block : NULL;
}

/* Whether confirming a step does nothing but add to the tally. */
static inline bool flow_only_counts(const struct flow *flow) {
    return !flow->publisher.timeline && flow->publisher.is_chosen && flow->has_context &&
           !flow->publisher.is_in_gap && !flow->publisher.has_deferred_gap &&
           !flow->view.is_guessing && !flow->watch.is_armed && flow->restart == RESTART_NONE;
}

/* False, leaving `*time` as it is, unless `ticks` is a time on perf's clock. */
static inline bool flow_nanoseconds(const struct flow *flow, uint64_t ticks, uint64_t *time) {
    if (!ticks || !flow->unit->on_perf_clock || !flow->view.context->clock.multiplier)
        return false;
    *time = decode_context_nanoseconds(flow->view.context, ticks);
    return true;
}

static inline bool flow_is_checked(const struct flow *flow) {
    return !(flow->view.variant & VARIANT_UNCHECKED);
}

static inline void flow_count(struct flow *flow, enum figure figure, uint64_t amount) {
    publisher_count(&flow->publisher, figure, amount);
}

#endif
