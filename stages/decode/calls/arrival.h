/* What becomes of a thread's frames when its flow reaches an address. */
#ifndef TRACEMILL_DECODE_CALLS_ARRIVAL_H
#define TRACEMILL_DECODE_CALLS_ARRIVAL_H

#include "stages/decode/calls/call_stack.h"

struct arrival {
    struct location location;
    uint64_t address; /* at run time */
};

extern const struct cut callers_not_traced, trace_lost;

/* Leaves the frame that the address belongs to on top. */
void arrival_at_code(struct call_stack *stack, struct arrival at);
/* `address` is where the exception would return to. */
void arrival_of_exception(struct call_stack *stack, const char *name, uint64_t address);
void arrival_at_unreadable(struct call_stack *stack, struct arrival at);

static inline uint64_t call_site_bit(uint64_t return_address) {
    return 1ULL << (return_address * 0x9e3779b97f4a7c15ULL >> 58);
}

#endif
