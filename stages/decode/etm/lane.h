/* The bytes of one CPU inside a fragment, on their way through an engine. */
#ifndef TRACEMILL_DECODE_ETM_LANE_H
#define TRACEMILL_DECODE_ETM_LANE_H

#include "stages/decode/etm/fast.h"
#include "stages/decode/etm/opencsd.h"

/* The most bytes that may be added to a lane between two calls of lane_decode(). */
enum { LANE_CHUNK = 16 * 1024 };

struct lane {
    struct flow flow;
    struct handover handover;
    struct timeline timeline;
    struct fast_engine fast;
    struct opencsd_engine *opencsd; /* NULL if the fast engine decodes */
    uint32_t cpu;

    bool is_synchronized;
    bool skips_freely; /* bytes before the next synchronization are no further loss */
    bool is_unsupported;

    uint64_t position; /* of the first byte that is held */
    size_t size;
    uint8_t bytes[ENGINE_PADDING + LANE_CHUNK + ENGINE_PADDING];
};

/* Decodes the bytes that are held, but for a packet that they hold only the start of. */
void lane_decode(struct lane *lane);
/* The bytes that come next do not continue those before. */
void lane_break(struct lane *lane, enum gap_cause cause);
void lane_end(struct lane *lane);
void lane_free(struct lane *lane);

#endif
