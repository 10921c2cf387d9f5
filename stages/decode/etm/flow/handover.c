#include "stages/decode/etm/flow/handover.h"

#include "stages/decode/etm/flow/pending.h"

void handover_at_sync(struct handover *handover, uint64_t position) {
    handover->is_last_sync = position >= handover->boundary;
    handover->is_watching = !handover->is_done && (handover->is_waiting || handover->is_last_sync);
    handover->has_context = false;
}

void handover_at_packet(struct handover *handover, struct flow *flow, bool states_address,
                        bool states_context) {
    handover->has_context |= states_context;
    if (!handover->is_watching || !states_address || !handover->has_context)
        return;
    pending_resume(flow);
    handover->is_waiting = handover->is_watching = false;
    handover->is_done = handover->is_last_sync;
    flow->weight = handover->is_done ? 0 : handover->weight;
}
