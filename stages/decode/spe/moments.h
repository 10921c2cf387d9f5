/* Sums samples by time, and misses by time and address, in spans that widen as the run goes on. */
#ifndef TRACEMILL_DECODE_SPE_MOMENTS_H
#define TRACEMILL_DECODE_SPE_MOMENTS_H

#include "pipeline/stream/profile.h"
#include "pipeline/stream/spe_figures.h"
#include "stages/decode/spe/sums.h"

struct moments {
    const char *recording;
    uint64_t time_shift, address_shift;
    SUMS(struct spe_moment_record) moments;
    SUMS(struct spe_cell_record) cells;
    struct profile settled;
};

void moments_init(struct moments *moments, const char *recording);
/* The samples all lie in the span of 2^time_shift nanoseconds that holds `time`. Only this call
 * changes the shifts. */
void moments_add(struct moments *moments, uint64_t time, const struct spe_figures *figures);
/* Its sample must reach moments_add() next. */
void moments_add_miss(struct moments *moments, uint64_t time, uint64_t address);
/* Whether it is time for a call of moments_add(), so that the cells stay few. */
bool moments_are_crowded(const struct moments *moments);
/* Moves all sums to `out`, which then needs spe_coarsen(). */
void moments_write(struct moments *moments, struct profile *out);
void moments_free(struct moments *moments);

#endif
