#include "stages/decode/etm/flow/handover.h"

void handover_at_async(struct handover *handover, uint64_t position) {
    handover->is_last_async = position >= handover->boundary;
    handover->is_watching = !handover->is_done && (handover->is_waiting || handover->is_last_async);
    handover->has_context = false;
}

void handover_at_packet(struct handover *handover, struct publisher *publisher, bool states_address,
                        bool states_context) {
    handover->has_context |= states_context;
    if (!handover->is_watching || !states_address || !handover->has_context)
        return;
    publisher_resume(publisher);
    handover->is_waiting = handover->is_watching = false;
    handover->is_done = handover->is_last_async;
    publisher->weight = handover->is_done ? 0 : handover->weight;
}
