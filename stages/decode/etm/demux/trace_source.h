/* The bytes of one trace source, a CPU's trace unit, inside a fragment, on their way through an
 * engine. */
#ifndef TRACEMILL_DECODE_ETM_DEMUX_TRACE_SOURCE_H
#define TRACEMILL_DECODE_ETM_DEMUX_TRACE_SOURCE_H

#include "stages/decode/etm/fast/fast.h"
#include "stages/decode/etm/opencsd/opencsd.h"

struct trace_source {
    struct flow flow;
    struct handover handover;
    struct timeline timeline;       /* empty unless order is kept */
    struct fast_engine fast;        /* unused if there is `opencsd` */
    struct opencsd_engine *opencsd; /* NULL if the fast engine decodes */
    uint32_t cpu;

    bool is_synchronized;      /* from an A-sync to the next break, overflow or bad packet */
    bool skipping_is_expected; /* while it is not: the bytes that are skipped are no further loss */
    bool is_unsupported;       /* the fast engine gave up, so all further bytes are dropped */

    uint64_t position; /* of the first byte that is held */
    size_t size;       /* how many are held; the rest of `bytes` is not initialized */
    uint8_t bytes[ENGINE_MOST_BYTES + ENGINE_PADDING];
};

/* Whether the piece needs no more of its bytes. */
static inline bool trace_source_is_done(const struct trace_source *source) {
    return source->handover.is_done && !meter_is_waiting(&source->flow.publisher.meter);
}

/* Decodes the bytes that are held, but for a packet that they hold only the start of. At most
 * ENGINE_CHUNK bytes may be added between two calls. */
void trace_source_decode(struct trace_source *source);
/* The bytes that come next do not continue those before. */
void trace_source_break(struct trace_source *source, enum gap_cause cause);
void trace_source_end(struct trace_source *source);
void trace_source_free(struct trace_source *source);

#endif
