/* Remembers runs of trace that counts cycles. A run notes the share of cycles with which it began,
 * and each of its steps how a count there changed the share. So a run and a count each cost one
 * look-up, however many blocks they cover, and the sums are those of flow/meter.h exactly. */
#ifndef TRACEMILL_DECODE_ETM_FAST_TIMED_RUNS_H
#define TRACEMILL_DECODE_ETM_FAST_TIMED_RUNS_H

#include "stages/decode/etm/flow/flow.h"
#include "stages/decode/etm/protocol/packets.h"

struct timed_runs;

struct timed_runs *timed_runs_new(void);
/* Accepts NULL. */
void timed_runs_free(struct timed_runs *runs);
/* Takes whole runs for as long as there is nothing to do but count them, and returns the first
 * packet that it left. Keeps the address history in `addresses` up to date. */
const uint8_t *timed_runs_take(struct timed_runs *runs, struct flow *flow,
                               uint64_t addresses[ADDRESS_HISTORY], const uint8_t *at,
                               const uint8_t *end);
/* Moves every sum into the tally, and forgets the runs. */
void timed_runs_flush(struct timed_runs *runs, struct tally *tally);

#endif
