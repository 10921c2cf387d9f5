/* The bytes of one CPU inside a fragment, on their way through an engine. */
#ifndef TRACEMILL_DECODE_ETM_DEMUX_TRACE_SOURCE_H
#define TRACEMILL_DECODE_ETM_DEMUX_TRACE_SOURCE_H

#include "stages/decode/etm/fast/fast.h"
#include "stages/decode/etm/opencsd/opencsd.h"

struct trace_source {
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
 * TRACE_SOURCE_CHUNK bytes may be added between two calls. */
void trace_source_decode(struct trace_source *source);
/* The bytes that come next do not continue those before. */
void trace_source_break(struct trace_source *source, enum gap_cause cause);
void trace_source_end(struct trace_source *source);
void trace_source_free(struct trace_source *source);

#endif
