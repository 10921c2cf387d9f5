/* The keys of OUTCOME records that come from the machine code. Until all images are joined, they
 * are places in the source; then file_join.c numbers them from 0. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_OUTCOME_KEYS_H
#define TRACEMILL_AGGREGATE_COVERAGE_OUTCOME_KEYS_H

#include "pipeline/base/memory.h"

/* Above any decision that the statements number. */
#define DECISION_OF_MACHINE (UINT64_C(1) << 62)
/* As above, but it stands beside the statements' decisions of its line, and does not give way. */
#define DECISION_OF_CLEANUP (UINT64_C(1) << 63)

/* `rank` tells apart those at one column. */
static inline uint64_t decision_key(uint64_t origin, uint64_t column, uint32_t rank) {
    return origin | min_u64(column, UINT16_MAX) << 32 | rank;
}

#endif
