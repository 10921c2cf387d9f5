/* One pass over a piece of a fragment: deals its bytes to a lane for each CPU, a chunk at a time.
 */
#ifndef TRACEMILL_DECODE_ETM_READING_H
#define TRACEMILL_DECODE_ETM_READING_H

#include "stages/decode/etm/frames.h"
#include "stages/decode/etm/lane.h"
#include "stages/decode/piece.h"

/* What one worker keeps from piece to piece. */
struct etm_worker {
    struct tally tally;
    struct landings landings;
    struct runs runs;
};

enum { EVERY_ID = 0, RAW_ID = 1 };

struct reading {
    /* Set by the owner. */
    struct scene *scene;
    struct etm_worker *worker;
    const struct piece *piece;
    uint64_t weight;
    bool keeps_order; /* events wait in each lane's timeline */
    unsigned only_id;

    size_t offset;
    unsigned id;
    bool excuses_start; /* a CPU's trace may start anywhere, and that is no further loss */
    bool is_past_piece, has_ended;
    struct lane *lanes[TRACE_ID_LIMIT];
    uint8_t lane_ids[TRACE_ID_LIMIT];
    unsigned lane_count;
};

void reading_start(struct reading *reading);
/* False once everything is decoded, or as soon as the fast engine has met what it does not take. */
bool reading_advance(struct reading *reading);
void reading_free(struct reading *reading);

/* In the recording's nanoseconds; 0 if neither the trace nor its fragment has a time. */
uint64_t reading_time_of(const struct reading *reading, const struct lane *lane, uint64_t ticks);

#endif
