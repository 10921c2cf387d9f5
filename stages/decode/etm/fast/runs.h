/* Remembers runs: the atom packets from one stated address to the next. Programs repeat few of
 * them, so one look-up and one addition mostly stand for reading the packets and for the walk.
 * A run of more than eight bytes is some strides of eight, and then an ending. */
#ifndef TRACEMILL_DECODE_ETM_FAST_RUNS_H
#define TRACEMILL_DECODE_ETM_FAST_RUNS_H

#include "stages/decode/etm/flow/flow.h"

enum { STRIDE_SIZE = 8, RUN_WAYS = 2 };

/* The fuzzers shrink the tables, so that their small inputs overflow them. */
#ifdef SMALL_CACHES
enum { RUN_BITS = 4, STRIDE_BITS = 2 };
#else
enum { RUN_BITS = 15, STRIDE_BITS = 14 };
#endif

/* An ending or a stride. It fills one cache line. */
struct run {
    uint64_t packets;    /* the first in the lowest byte */
    uint64_t count;      /* not yet in the blocks and edges */
    struct block *first; /* NULL if the entry is empty */
    struct block *next;  /* at the stated address; for a stride, after its last atom */
    /* Where an ending was last seen, so that the same view need not look its blocks up: its
     * run-time addresses, the view's tag and the bias of `next`. Not valid for a stride. */
    uint64_t from, to, tag, bias;
};

struct runs {
    _Alignas(CACHE_LINE) struct run endings[1 << RUN_BITS][RUN_WAYS];
    struct run strides[1 << STRIDE_BITS][RUN_WAYS];
};

/* A run as the trace has it. */
struct traced_run {
    const uint8_t *strides, *ending; /* where each starts; equal if there are no strides */
    uint64_t packets;                /* of the ending */
    uint64_t to;                     /* the stated address */
    void *set;                       /* for the ending, if there are no strides */
};

static inline uint64_t runs_index(uint64_t start, uint64_t packets, unsigned bits) {
    const uint64_t fnv_prime = 0x1000193;
    return cache_index(start * fnv_prime + packets, bits);
}

/* Eight packets seldom come at many places, and so the set can be fetched before the walk. */
static inline struct run *runs_strides(struct runs *runs, uint64_t packets) {
    return runs->strides[runs_index(0, packets, STRIDE_BITS)];
}

/* It takes only the addresses' offsets in their pages, which are the same in every process. */
static inline uint64_t runs_set_number(uint64_t from, uint64_t packets, uint64_t to) {
    enum { PAGE_BITS = 12 };
    uint32_t offsets = (uint32_t)from << (32 - PAGE_BITS) | (uint32_t)to % (1U << PAGE_BITS);
    return runs_index(offsets, packets, RUN_BITS);
}

/* Gives the flow up to eight atom packets. Returns how many of the atoms were not simply links, or
 * UINT64_MAX if anything else happened than that each added a step. */
uint64_t runs_walk(struct flow *flow, uint64_t packets);
/* Gives the flow these runs, one after the other. */
void runs_take(struct runs *runs, struct flow *flow, const struct traced_run *traced, size_t count);
/* Gives the flow atom packets that no address follows. */
void runs_take_atoms(struct flow *flow, struct bytes packets);
/* Moves every count into the tally. */
void runs_flush(struct runs *runs, struct tally *tally);

#endif
