/* What a merged profile says of the cycles that its trace counts. */
#ifndef TRACEMILL_ANALYSIS_CYCLES_H
#define TRACEMILL_ANALYSIS_CYCLES_H

#include "pipeline/stream/profile.h"

bool cycles_are_counted(const struct profile *profile);

/* Whether any of them belong to instructions. */
static inline bool cycles_are_placed(const struct profile *profile) {
    return profile_all(profile, timing).count;
}

/* The largest that was in force. 0 if the trace counts cycles without one, or counts none. */
uint64_t cycles_threshold(const struct profile *profile);

/* To the nearest. */
static inline uint64_t whole_cycles(uint64_t millicycles) {
    return millicycles / CYCLE_PARTS + (millicycles % CYCLE_PARTS >= CYCLE_PARTS / 2);
}

#endif
