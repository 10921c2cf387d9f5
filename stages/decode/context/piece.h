/* A worker's unit of work: a fragment, or a stretch of a long one. */
#ifndef TRACEMILL_DECODE_CONTEXT_PIECE_H
#define TRACEMILL_DECODE_CONTEXT_PIECE_H

#include "pipeline/stream/record.h"

struct piece {
    struct fragment_record fragment; /* `data` holds all of its bytes, wherever they were */
    size_t start, end;
    unsigned first_id; /* the trace ID in force at `start` */

    /* What decoding found out, so that a second pass goes the same way. */
    bool uses_opencsd, never_guess;
    uint64_t trace_ids[2]; /* a bit for each ID that it holds */
};

#endif
