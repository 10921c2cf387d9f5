/* What the workers' sums say of crashes, so that trace with none is not decoded again. */
#ifndef TRACEMILL_DECODE_ETM_SUSPECTS_H
#define TRACEMILL_DECODE_ETM_SUSPECTS_H

#include "stages/decode/context/exits.h"
#include "stages/decode/etm/etm.h"
#include "stages/decode/etm/flow/blocks.h"

/* By (tid, 0): the threads that did not come back from some fault, and may have died of it. */
struct table suspects_find(struct etm_worker *const *workers, size_t count,
                           const struct exits *exits, const struct tasks *tasks);
/* Whether the worker has seen each of them run after a loss. */
bool suspects_follow_losses(const struct table *suspects, const struct etm_worker *worker);
/* Whether a block that ran passes the test. */
bool suspects_any_block(const struct etm_worker *worker,
                        bool (*test)(void *owner, const struct block *block), void *owner);

#endif
