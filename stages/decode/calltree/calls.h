/* Exact call graphs, from the trace in order. */
#ifndef TRACEMILL_DECODE_CALLTREE_CALLS_H
#define TRACEMILL_DECODE_CALLTREE_CALLS_H

#include "stages/decode/etm/replay.h"

/* For --calls: adds the sums by call path, the durations and the slow calls. */
void calls_sum(const struct replay *replay, struct profile *out);
/* For --calls with --ordered: writes each call and return, in place of the flow. */
void calls_write(const struct replay *replay, struct writer *out);

#endif
