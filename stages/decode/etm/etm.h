/* Decodes CoreSight trace into sums by block and edge. */
#ifndef TRACEMILL_DECODE_ETM_ETM_H
#define TRACEMILL_DECODE_ETM_ETM_H

#include "stages/decode/context/decode_context.h"
#include "stages/decode/context/piece.h"

struct etm_worker;

struct etm_worker *etm_worker_new(void);
void etm_worker_free(struct etm_worker *worker);

/* Whether the recording's fragments may be decoded in pieces. */
bool etm_may_split(const struct decode_context *context);
/* The piece of at most `size` bytes that follows `piece`; its first, if `piece->end` is 0. */
struct piece etm_next_piece(struct piece piece, size_t size);

void etm_decode(struct etm_worker *worker, struct decode_context *context, struct piece *piece);
/* Turns the workers' sums into records, and withdraws the images that keep contradicting them.
 * A shard stores its evidence instead. */
void etm_finish(struct etm_worker *const *workers, size_t count, struct decode_context *context,
                struct profile *out);

#endif
