/* Timestamps in trace and SPE convert to perf's own clock, even where `perf record -k` has put the
 * other records on a different one. Nothing in the file relates the two. */
#ifndef TRACEMILL_EXTRACT_PERF_AUX_CLOCK_H
#define TRACEMILL_EXTRACT_PERF_AUX_CLOCK_H

#include "stages/extract/perf/recording_state.h"

/* Marks the trace units and SPE units if so. Call before they are written. */
void aux_clock_check(struct recording *recording);

#endif
