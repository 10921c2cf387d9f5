/* What becomes of a thread's frames when its flow reaches an address. */
#ifndef TRACEMILL_DECODE_CALLTREE_FOLLOW_H
#define TRACEMILL_DECODE_CALLTREE_FOLLOW_H

#include "stages/decode/calltree/call_stack.h"

/* Where control arrives. */
struct destination {
    struct location location;
    uint64_t address; /* at run time */
};

extern const struct cut trace_lost;

/* What stands for the callers from before the decoded trace. */
const struct cut *follow_unseen_callers(const struct call_tracker *tracker);

/* Leaves the frame that the address belongs to on top. */
void follow_to_code(struct call_stack *stack, struct destination at);
void follow_exception(struct call_stack *stack, const struct flow_event *exception);
void follow_to_unreadable(struct call_stack *stack, struct destination at);

/* One of 64 bits, chosen by Fibonacci hashing. */
static inline uint64_t call_site_bit(uint64_t return_address) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15ULL;
    const unsigned index_bits = 6;
    return 1ULL << (return_address * golden_ratio >> (64 - index_bits));
}

#endif
