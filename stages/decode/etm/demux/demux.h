/* One pass over a piece of a fragment: deals its bytes to a source for each CPU, a chunk at a time.
 */
#ifndef TRACEMILL_DECODE_ETM_DEMUX_DEMUX_H
#define TRACEMILL_DECODE_ETM_DEMUX_DEMUX_H

#include "stages/decode/context/piece.h"
#include "stages/decode/etm/demux/frames.h"
#include "stages/decode/etm/demux/trace_source.h"

/* What one worker keeps from piece to piece. */
struct etm_worker {
    struct tally tally;
    struct landings landings;
    struct runs runs;
};

enum { EVERY_ID = 0, RAW_ID = 1 };

struct demux {
    /* Set by the owner. */
    struct decode_context *context;
    struct etm_worker *worker;
    const struct piece *piece;
    uint64_t weight;
    bool keeps_order; /* events wait in each source's timeline */
    unsigned only_id;

    size_t offset;
    unsigned id;
    bool excuses_start; /* a CPU's trace may start anywhere, and that is no further loss */
    bool is_past_piece, has_ended;
    struct trace_source *sources[TRACE_ID_LIMIT];
    uint8_t source_ids[TRACE_ID_LIMIT];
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
