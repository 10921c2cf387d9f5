/* A long fragment is decoded in pieces. Each piece counts from the first address that is stated
 * with its context after the piece's first A-sync, up to the next piece's such address.
 * Both pieces see the same packets there, so nothing is lost or counted twice. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_HANDOVER_H
#define TRACEMILL_DECODE_ETM_FLOW_HANDOVER_H

#include "stages/decode/etm/flow/publisher.h"

struct handover {
    uint64_t weight;   /* what the flow counts with while it is this piece's turn */
    uint64_t boundary; /* where the next piece starts in this CPU's bytes; UINT64_MAX until known */
    bool is_waiting;   /* this piece's turn has not begun */
    bool is_done;      /* its turn is over, or will never come */
    bool is_watching; /* from an A-sync at which the turn may change, until it does: the engine must
                         report addresses and contexts */
    /* Both are valid while it is watching. */
    bool is_last_async; /* that A-sync lies in the next piece */
    bool has_context;   /* a context has come since it */
};

void handover_at_async(struct handover *handover, uint64_t position);
/* Call after the flow has taken the packet. An exception's address does not count as one. */
void handover_at_packet(struct handover *handover, struct publisher *publisher, bool states_address,
                        bool states_context);

#endif
