/* Which packet comes next cannot be predicted, so almost nothing here branches on it. */
#include "stages/decode/etm/fast/fast_runs.h"

#define HIGH_BITS 0x8080808080808080ULL

/* Packets are read this many runs ahead of the flow, so that the table's cache misses overlap. */
enum { BATCH_SIZE = 128 };

/* The atom packets among the next eight bytes: those before the first that lacks one of the two
 * top bits of HEADER_FIRST_ATOMS. */
static inline uint64_t leading_atoms(const uint8_t *at, size_t *size) {
    uint64_t word = load_u64(at), others = ~(word & word << 1) & HIGH_BITS;
    *size = others ? (unsigned)__builtin_ctzll(others) / 8 : STRIDE_SIZE;
    return word & (((others & -others) >> 7) - 1);
}

static void take_batch(struct runs *runs, struct legs *legs, struct flow *flow,
                       const struct traced_run *batch, size_t count) {
    if (legs)
        legs_take(legs, flow, batch, count);
    else
        runs_take(runs, flow, batch, count);
}

const uint8_t *fast_take_runs(struct runs *runs, struct legs *legs, struct flow *flow,
                              uint64_t addresses[ADDRESS_HISTORY], const uint8_t *at,
                              const uint8_t *end, const uint8_t *sizes) {
    struct traced_run batch[BATCH_SIZE];
    size_t count = 0;
    _Static_assert(sizeof legs->sets == sizeof runs->endings, "one number finds a set in either");
    char *sets = legs ? (char *)legs->sets : (char *)runs->endings;
    /* A copy, which can stay in registers. */
    uint64_t history[ADDRESS_HISTORY] = {addresses[0], addresses[1], addresses[2]};
    for (;;) {
        const uint8_t *ending = at;
        size_t size;
        uint64_t packets = leading_atoms(ending, &size), to;
        /* The padding after the end is no atom packet. */
        for (; size == STRIDE_SIZE && ending[STRIDE_SIZE] >= HEADER_FIRST_ATOMS;
             sizes += STRIDE_SIZE) {
            __builtin_prefetch(legs ? (void *)legs_set(legs, 0, packets, 0)
                                    : runs_strides(runs, packets));
            packets = leading_atoms(ending += STRIDE_SIZE, &size);
        }
        const uint8_t *next = read_plain_address(ending + size, history, &to);
        if (!next || next > end) {
            take_batch(runs, legs, flow, batch, count);
            memcpy(addresses, history, sizeof history);
            runs_take_atoms(flow, (struct bytes){at, (size_t)(ending - at) + size});
            return ending + size;
        }
        void *set = sets + runs_set_number(history[0], packets, to) * sizeof *runs->endings;
        __builtin_prefetch(set);
        batch[count++] = (struct traced_run){at, ending, packets, to, set};
        push_address(history, to);
        at = ending + *sizes; /* which is `next`, but known far sooner */
        sizes += *sizes;
        if (count == BATCH_SIZE) {
            take_batch(runs, legs, flow, batch, count);
            count = 0;
        }
    }
}
