/* The threads that died, and what led there. */
#ifndef TRACEMILL_DECODE_ENDINGS_ENDINGS_H
#define TRACEMILL_DECODE_ENDINGS_ENDINGS_H

#include "stages/decode/context/exits.h"
#include "stages/decode/etm/etm.h"

struct whole_trace {
    struct decode_context *context;
    const struct exits *exits;
    struct piece *pieces; /* all of the whole fragments, in order, those of other shards too */
    size_t count;
};

/* Call after etm_finish(). The trace is decoded again only if the workers' sums suggest a crash. */
void endings_find(const struct whole_trace *trace, struct etm_worker *const *workers, size_t count,
                  struct profile *out);

#endif
