/* What an A64 instruction does to the flow. */
#ifndef TRACEMILL_IMAGE_A64_H
#define TRACEMILL_IMAGE_A64_H

#include <stdbool.h>
#include <stdint.h>

enum { A64_WIDTH = 4 };

enum a64_flow {
    A64_STRAIGHT,
    A64_DIRECT,   /* a branch whose target is in the instruction */
    A64_INDIRECT, /* a branch to a register, or an exception return */
    A64_BARRIER,  /* ISB and TSTART, which trace always treats as a branch to the next word */
    A64_WAIT,     /* WFI and WFE, which some trace units treat so */
};

struct a64_instruction {
    enum a64_flow flow;
    bool is_conditional, is_call, is_return, is_exception_return;
    int64_t displacement; /* of a direct branch, in bytes from the instruction */
};

struct a64_instruction a64_classify(uint32_t word);

/* False for most words that a64_classify() would call straight, and much quicker. */
static inline bool a64_may_branch(uint32_t word) {
    /* The group "Branches, Exception Generating and System instructions" of Arm DDI 0487. */
    const uint32_t op1_mask = 0x1c000000, op1_branches = 0x14000000;
    return (word & op1_mask) == op1_branches;
}

/* Whether it writes memory; and for a load or store, whether its address is in SP or the frame
 * pointer. */
bool a64_stores(uint32_t word);
bool a64_is_based_on_stack(uint32_t word);
/* A conditional select or compare: it does the work of a branch without being one. */
bool a64_selects(uint32_t word);

#endif
