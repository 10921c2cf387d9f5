/* Turns counter ticks into a recording's nanoseconds. */
#ifndef TRACEMILL_ANALYSIS_CLOCK_H
#define TRACEMILL_ANALYSIS_CLOCK_H

#include "pipeline/stream/record.h"

static inline uint64_t clock_nanoseconds(const struct clock_record *clock, uint64_t ticks) {
    if (clock->mask)
        ticks = clock->cycles + ((ticks - clock->cycles) & clock->mask);
    return clock->zero +
           (uint64_t)((unsigned __int128)ticks * clock->multiplier >> (clock->shift & 63));
}

#endif
