/* One pass over a piece of a fragment. It sorts the bytes by trace source, and decodes them a chunk
 * at a time. */
#ifndef TRACEMILL_DECODE_ETM_DEMUX_DEMUX_H
#define TRACEMILL_DECODE_ETM_DEMUX_DEMUX_H

#include "stages/decode/context/piece.h"
#include "stages/decode/etm/demux/frames.h"
#include "stages/decode/etm/demux/trace_source.h"

/* What one worker keeps from piece to piece. */
struct etm_worker {
    struct address_cache landings;
    struct runs runs;
    struct legs *legs;        /* NULL until trace with the return stack on has come */
    struct timed_runs *timed; /* the same, for trace with cycle counts */
    struct tally tally;
};

struct demux {
    /* Set by the owner. */
    struct decode_context *context;
    struct etm_worker *worker;
    const struct piece *piece;
    uint64_t weight;  /* of each addition to the tally */
    bool keeps_order; /* events wait in each source's timeline */
    unsigned only_id; /* the one source to decode; 0 for all */

    /* Valid after demux_start(). */
    size_t offset; /* of the next byte in the fragment */
    unsigned id;   /* in force at `offset`; TRACE_ID_UNKNOWN until a frame names one */
    bool may_start_unsynchronized; /* a source may start between A-syncs, and that is no further
                                      loss */
    bool is_past_piece;            /* it reads on only until each source has reached its handover */
    bool has_ended;
    struct trace_source *sources[TRACE_ID_LIMIT]; /* by ID; NULL before the ID's first byte */
    uint8_t source_ids[TRACE_ID_LIMIT]; /* the first `source_count`, in order of appearance */
    unsigned source_count;
};

void demux_start(struct demux *demux);
/* False once everything is decoded, or as soon as the fast engine has met what it does not take. */
bool demux_advance(struct demux *demux);
void demux_free(struct demux *demux);

/* In the recording's nanoseconds; 0 if neither the trace nor its fragment has a time. */
uint64_t demux_time_of(const struct demux *demux, const struct trace_source *source,
                       uint64_t ticks);

#endif
