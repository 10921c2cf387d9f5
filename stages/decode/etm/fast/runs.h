/* Remembers runs: the atom packets from one stated address to the next. Programs repeat few of
 * them, so one look-up and one addition mostly stand for demux the packets and for the walk.
 * A run of more than eight bytes is some strides of eight, and then an ending. */
#ifndef TRACEMILL_DECODE_ETM_FAST_RUNS_H
#define TRACEMILL_DECODE_ETM_FAST_RUNS_H

#include "stages/decode/etm/flow/flow.h"

enum { STRIDE_SIZE = 8, RUN_WAYS = 2 };

/* An ending or a stride. It fills one cache line. */
struct run {
    uint64_t packets; /* the first in the lowest byte */
    uint64_t count;   /* not yet in the blocks and edges */
    struct block *first;
    struct block *next; /* at the stated address; for a stride, after its last atom */
    /* Where an ending was last seen, so that the same view need not look its blocks up. */
    uint64_t from, to, tag, bias;
};

struct runs {
    _Alignas(64) struct run endings[1 << RUN_BITS][RUN_WAYS];
    struct run strides[1 << STRIDE_BITS][RUN_WAYS];
};

/* A run as the trace has it. */
struct traced_run {
    const uint8_t *strides, *ending;
    uint64_t packets; /* of the ending */
    uint64_t to;
    struct run *set; /* for the ending, if there are no strides */
};

static inline uint64_t runs_hash(uint64_t place, uint64_t packets) {
    return (place * 0x1000193 + packets) * 0x9e3779b97f4a7c15ULL;
}

/* It takes only the addresses' offsets in their pages, which are the same in every process. */
static inline struct run *runs_set(struct runs *runs, uint64_t from, uint64_t packets,
                                   uint64_t to) {
    return runs
        ->endings[runs_hash((uint32_t)from << 20 | (to & 0xfff), packets) >> (64 - RUN_BITS)];
}

/* Gives the flow these runs, one after the other. */
void runs_take(struct runs *runs, struct flow *flow, const struct traced_run *traced, size_t count);
/* Gives the flow atom packets that no address follows. */
void runs_take_atoms(struct flow *flow, struct bytes packets);
/* Moves every count into the tally. */
void runs_flush(struct runs *runs, struct tally *tally);

#endif
