/* Shares each cycle count out among the blocks that ran since the last one: its interval.
 * docs/time.md gives the reasons for the shares. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_METER_H
#define TRACEMILL_DECODE_ETM_FLOW_METER_H

#include "stages/decode/etm/flow/publisher.h"

/* In millicycles. */
struct cycle_shares {
    uint64_t each;  /* for each instruction of the interval */
    uint64_t extra; /* more, for each of its last block */
    uint64_t rest;  /* more, for its very last instruction: what the divisions left over */
};

/* Exact below 2^53, and several times as fast as dividing integers on many cores. */
static inline uint64_t quotient_of(uint64_t dividend, uint64_t divisor) {
    return (uint64_t)(int64_t)((double)(int64_t)dividend / (double)(int64_t)divisor);
}

/* Neither number of instructions is 0. */
static inline struct cycle_shares shares_of(uint64_t cycles, uint64_t threshold,
                                            uint64_t instructions, uint64_t last_instructions) {
    uint64_t spread = (threshold ? min_u64(cycles, threshold) : cycles) * CYCLE_PARTS;
    uint64_t each = quotient_of(spread, instructions);
    uint64_t left = cycles * CYCLE_PARTS - each * instructions;
    uint64_t extra = quotient_of(left, last_instructions);
    return (struct cycle_shares){each, extra, left - extra * last_instructions};
}

/* These take what is confirmed, in order. `cycles` is 0 if the count is unknown. */
void meter_count(struct publisher *publisher, uint64_t cycles);
/* Both leave the open interval without cycles. */
void meter_gap(struct publisher *publisher);
void meter_stray(struct publisher *publisher);

/* A block comes before its EVENT_RANGE is published. */
static inline void meter_add_block(struct publisher *publisher, struct block *block) {
    struct meter *meter = &publisher->meter;
    uint64_t instructions = block_instructions(block);
    if (!instructions)
        return;
    if (meter->instructions + instructions > MAX_INTERVAL_INSTRUCTIONS)
        meter_stray(publisher);
    meter->instructions += instructions;
    meter->last = block;
    meter->is_last_chosen = publisher->is_chosen;
    if (publisher->is_chosen && meter_is_whole(meter))
        vec_push(&meter->blocks, block);
}

/* Gives the open interval's blocks their shares, and starts another. */
void meter_pay(struct publisher *publisher, struct cycle_shares shares);
void meter_free(struct meter *meter);

#endif
