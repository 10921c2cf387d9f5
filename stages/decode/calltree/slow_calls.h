/* The calls that took far longer than is usual for their function, and why. */
#ifndef TRACEMILL_DECODE_CALLTREE_SLOW_CALLS_H
#define TRACEMILL_DECODE_CALLTREE_SLOW_CALLS_H

#include "stages/decode/calltree/durations.h"

/* Replays the fragments that hold them, to see what they ran. */
void slow_calls_publish(const struct durations *durations, struct call_tracker *tracker,
                        const struct replay *replay, struct profile *out);

#endif
