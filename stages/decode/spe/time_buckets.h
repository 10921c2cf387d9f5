/* Sums samples by time, and misses by time and address, in buckets that widen as the run goes on.
 */
#ifndef TRACEMILL_DECODE_SPE_TIME_BUCKETS_H
#define TRACEMILL_DECODE_SPE_TIME_BUCKETS_H

#include "pipeline/analysis/spe_limits.h"
#include "pipeline/stream/spe_figures.h"
#include "stages/decode/spe/sums.h"

struct time_buckets {
    const char *recording;
    uint64_t time_shift, address_shift; /* of the items now in `sums` and `cells` */
    SUMS(struct spe_moment_record) sums;
    SUMS(struct spe_cell_record) cells;
    struct profile settled; /* what was moved out of `sums` and `cells` to be widened */
};

void time_buckets_init(struct time_buckets *buckets, const char *recording);
/* The samples all lie in the bucket of 2^time_shift nanoseconds that holds `time`. Only this call
 * changes the shifts. */
void time_buckets_add(struct time_buckets *buckets, uint64_t time,
                      const struct spe_figures *figures);
/* Its sample must reach time_buckets_add() next. */
void time_buckets_add_miss(struct time_buckets *buckets, uint64_t time, uint64_t address);
/* Whether it is time for a call of time_buckets_add(), so that the cells stay few. */
static inline bool time_buckets_are_crowded(const struct time_buckets *buckets) {
    /* Tables this many times too large always widen a bucket, so they are settled only a few times.
     */
    const size_t slack = 2;
    return buckets->sums.count > slack * MOST_MOMENTS ||
           buckets->cells.count > slack * MOST_MOMENTS * MOST_CELL_ROWS;
}

/* Moves all sums to `out`, which then needs spe_coarsen(). */
void time_buckets_write(struct time_buckets *buckets, struct profile *out);
void time_buckets_free(struct time_buckets *buckets);

#endif
