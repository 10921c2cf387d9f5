/* The decoder's copy of the trace unit's return stack. With TRCCONFIGR.RS (Arm IHI 0064), a return
 * to the address on its top is traced with no address. A zeroed one is empty. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_RETURN_STACK_H
#define TRACEMILL_DECODE_ETM_FLOW_RETURN_STACK_H

#include <stdbool.h>
#include <stdint.h>

enum { RETURN_STACK_SIZE = 16 };

struct return_stack {
    uint64_t addresses[RETURN_STACK_SIZE]; /* a ring; the `depth` entries below `top` are valid */
    unsigned top, depth;
    bool is_incomplete; /* calls went unseen since the trace unit last emptied its own */
};

static inline void return_stack_push(struct return_stack *stack, uint64_t address) {
    stack->addresses[stack->top++ % RETURN_STACK_SIZE] = address;
    stack->depth += stack->depth < RETURN_STACK_SIZE;
}

/* It must not be empty. */
static inline uint64_t return_stack_pop(struct return_stack *stack) {
    stack->depth--;
    return stack->addresses[--stack->top % RETURN_STACK_SIZE];
}

/* What a pop would give after `pops` others. */
static inline uint64_t return_stack_peek(const struct return_stack *stack, unsigned pops) {
    return stack->addresses[(stack->top - 1 - pops) % RETURN_STACK_SIZE];
}

static inline void return_stack_empty(struct return_stack *stack) {
    stack->depth = 0;
    stack->is_incomplete = false;
}

#endif
