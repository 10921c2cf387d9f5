/* What the two engines have in common: each takes one CPU's bytes, and drives its flow. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_ENGINE_H
#define TRACEMILL_DECODE_ETM_FLOW_ENGINE_H

#include "stages/decode/etm/flow/flow.h"
#include "stages/decode/etm/flow/handover.h"

/* An engine may read this many zero bytes past the end of what it is given. */
enum { ENGINE_PADDING = 64 };
/* It is given a chunk at a time, after the start of a packet that the last one cut. */
enum { ENGINE_CHUNK = 32 * 1024, ENGINE_MOST_BYTES = ENGINE_PADDING + ENGINE_CHUNK };

enum engine_stop {
    STOP_NEEDS_MORE, /* at the end of the bytes, or at a packet that goes beyond them */
    STOP_OVERFLOW,   /* the trace unit lost trace, and will synchronize again */
    STOP_BAD_PACKET,
    STOP_UNSUPPORTED, /* the fast engine then hands over to OpenCSD, and OpenCSD skips ahead */
};

struct engine_result {
    size_t used; /* the bytes before the packet at which it stopped */
    enum engine_stop stop;
};

#endif
