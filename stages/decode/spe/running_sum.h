/* The figures of samples in narrow lanes, so that adding one takes three vector additions. */
#ifndef TRACEMILL_DECODE_SPE_RUNNING_SUM_H
#define TRACEMILL_DECODE_SPE_RUNNING_SUM_H

#include "pipeline/base/memory.h"
#include "pipeline/stream/spe_figures.h"

/* The counts of struct spe_figures come first, in their order. */
#define LANE_OF(figure) (offsetof(struct spe_figures, figure) / sizeof(uint64_t))
enum { LANE_WRITES = LANE_OF(total_latency), LANE_FROM_PEER, COUNT_LANES, HALF_LANES = 8 };
enum { LATENCY_LANES = 4 };
_Static_assert(COUNT_LANES == 2 * HALF_LANES &&
                   sizeof(struct spe_figures) == (LANE_WRITES + LATENCY_LANES) * sizeof(uint64_t),
               "each figure has a lane");

typedef uint16_t count_lanes __attribute__((vector_size(16), aligned(8)));
typedef uint32_t latency_lanes __attribute__((vector_size(16), aligned(8)));

/* Of UINT16_MAX samples at most. No lane can overflow then, since a latency has 16 bits. */
struct lanes {
    count_lanes counts[2];
    latency_lanes latencies; /* by enum spe_latency_kind */
};

struct wide_sum {
    struct spe_figures figures;
    uint64_t writes, from_peer;
};

/* A zeroed one is empty. */
struct running_sum {
    struct lanes lanes;
    struct wide_sum *spilled; /* NULL until the lanes have been full */
};

#define lanes_count(lanes, lane) ((lanes)->counts[(lane) / HALF_LANES][(lane) % HALF_LANES])

static inline void lanes_add(struct lanes *sum, const struct lanes *part) {
    sum->counts[0] += part->counts[0];
    sum->counts[1] += part->counts[1];
    sum->latencies += part->latencies;
}

struct wide_sum lanes_widen(const struct lanes *lanes);
void running_sum_spill(struct running_sum *sum, const struct wide_sum *part);
/* Returns the whole sum, and frees what it held. */
struct wide_sum running_sum_take(struct running_sum *sum);

static inline void running_sum_add(struct running_sum *sum, const struct lanes *part) {
    if (__builtin_expect(sum->lanes.counts[0][0] + part->counts[0][0] > UINT16_MAX, 0))
        running_sum_spill(sum, &(struct wide_sum){0});
    lanes_add(&sum->lanes, part);
}

static inline void running_sum_merge(struct running_sum *sum, const struct running_sum *part) {
    running_sum_add(sum, &part->lanes);
    if (part->spilled)
        running_sum_spill(sum, part->spilled);
}

#endif
