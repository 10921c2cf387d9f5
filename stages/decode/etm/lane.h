/* The bytes of one CPU inside a fragment, on their way through an engine. */
#ifndef TRACEMILL_DECODE_ETM_LANE_H
#define TRACEMILL_DECODE_ETM_LANE_H

#include "stages/decode/etm/fast.h"
#include "stages/decode/etm/opencsd.h"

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
    uint8_t bytes[ENGINE_MOST_BYTES + ENGINE_PADDING];
};

/* Decodes the bytes that are held, but for a packet that they hold only the start of. At most
 * LANE_CHUNK bytes may be added between two calls. */
void lane_decode(struct lane *lane);
/* The bytes that come next do not continue those before. */
void lane_break(struct lane *lane, enum gap_cause cause);
void lane_end(struct lane *lane);
void lane_free(struct lane *lane);

#endif
