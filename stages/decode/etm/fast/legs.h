/* Remembers runs of trace that has the return stack on. Where such a run leads depends on the stack
 * too, and it changes the stack. So each stride or ending is a leg, which is found by its packets
 * and then by each address that it pops, and which holds what it pushes and what it counts. */
#ifndef TRACEMILL_DECODE_ETM_FAST_LEGS_H
#define TRACEMILL_DECODE_ETM_FAST_LEGS_H

#include "stages/decode/etm/fast/runs.h"

/* A position is the run-time address of the block that runs next. For a block whose branch awaits
 * its target, it is that block's address with the lowest bit set. */
struct leg_key {
    uint64_t packets, position, to, tag; /* `to` is 0 for a stride; `tag` is 0 if it is empty */
};

/* It fills one cache line. */
struct leg {
    struct leg_key key;
    uint64_t count;     /* not yet in the blocks and edges */
    uint64_t after;     /* the position that it leads to; with `asks`, a number of its own */
    uint64_t top;       /* the last address that it leaves pushed */
    uint32_t script;    /* where its words start in `scripts` */
    uint8_t pushes;     /* that it leaves on the stack */
    uint8_t most_depth; /* of the stack after it, since deeper calls in it pushed old entries out */
    bool asks;          /* it is no leg yet: one more popped address leads to the next entry */
};

union script_word {
    uint64_t number;
    struct block *block;
};

struct legs {
    struct leg sets[1 << RUN_BITS][RUN_WAYS];
    VEC(union script_word) scripts;
    uint64_t askers; /* so far */
};

/* For a stride `from` and `to` are 0, so that its set can be fetched before its position is known.
 */
static inline struct leg *legs_set(struct legs *legs, uint64_t from, uint64_t packets,
                                   uint64_t to) {
    return legs->sets[runs_set_number(from, packets, to)];
}

struct legs *legs_new(void);
/* Accepts NULL. */
void legs_free(struct legs *legs);
/* As runs_take() and runs_flush(). */
void legs_take(struct legs *legs, struct flow *flow, const struct traced_run *traced, size_t count);
void legs_flush(struct legs *legs, struct tally *tally);

#endif
