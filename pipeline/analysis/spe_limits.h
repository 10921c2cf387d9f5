/* Keeps the SPE tables that would grow with the number of samples small. Each rule gives the same
 * result whether it is applied once to all records, or first to any parts of them: so neither
 * --jobs nor --shard shows in a profile. */
#ifndef TRACEMILL_ANALYSIS_SPE_LIMITS_H
#define TRACEMILL_ANALYSIS_SPE_LIMITS_H

#include "pipeline/stream/profile.h"

enum { MOST_MOMENTS = 128, MOST_CELL_ROWS = 40, LEAST_TIME_SHIFT = 10 };
enum { MOST_TOUCHES = 100000, MOST_PAGES = 50000, HEAT_LEVELS = 32 };

/* Doubles the span of each recording's SPE_MOMENT records until few are left, and likewise the
 * address span of its SPE_CELL records. Leaves the profile merged. */
void spe_coarsen(struct profile *profile);

/* The heat of an access is the logarithm of how busy its cache line, or its page, was in one
 * stretch of the recording. A table with more than `most` records drops the coldest levels whole.
 * `counts` has the number of records at each level; returns the lowest level to keep. */
uint64_t spe_heat_floor(const size_t counts[HEAT_LEVELS], size_t most, uint64_t floor);

/* Applies the caps to the SPE_PAGE and SPE_TOUCH records of a merged profile. */
void spe_trim(struct profile *profile);

/* Sets `*most` to the most misses of any kind that the cap has taken from one cache line (`type` is
 * RECORD_SPE_TOUCH) or page (RECORD_SPE_PAGE), listed or not. False if a part of the merged profile
 * is too old to say. */
bool spe_most_misses_dropped(const struct profile *profile, enum record_type type, uint64_t *most);

#endif
