#include "stages/decode/etm/flow/publisher.h"

void publisher_set_thread(struct publisher *publisher, struct thread thread, bool is_chosen) {
    publisher->thread = thread;
    publisher->is_chosen = is_chosen;
}

void publisher_put_gap(struct publisher *publisher, enum gap_cause cause) {
    publisher_put(publisher, (struct flow_event){EVENT_GAP, cause});
    publisher->is_in_gap = true;
    publisher->has_deferred_gap = false;
}

void publisher_open_gap(struct publisher *publisher, enum gap_cause cause) {
    if (!publisher->is_in_gap)
        publisher_put_gap(publisher, cause);
    publisher->has_deferred_gap = false;
}

void publisher_defer_gap(struct publisher *publisher, enum gap_cause cause) {
    if (!publisher->has_deferred_gap)
        publisher->deferred_cause = cause;
    publisher->has_deferred_gap = true;
}
