/* Where the confirmed events of one CPU go: into a tally, or a timeline if order matters. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_PUBLISHER_H
#define TRACEMILL_DECODE_ETM_FLOW_PUBLISHER_H

#include "stages/decode/etm/flow/meter_state.h"
#include "stages/decode/etm/flow/tally.h"
#include "stages/decode/etm/flow/timeline.h"

struct publisher {
    struct tally *tally;
    struct timeline *timeline; /* takes the events instead of the tally, if not NULL */
    uint64_t weight; /* of each addition to the tally; 0 while it is another piece's turn */

    struct thread thread; /* that is running */
    bool is_chosen;       /* by the options; other threads publish only timestamps */

    bool is_in_gap;        /* nothing has run since the last gap, so another would add nothing */
    bool has_deferred_gap; /* it is published only if something runs after it */
    enum gap_cause deferred_cause; /* valid with `has_deferred_gap` */

    struct meter meter;
};

void publisher_set_thread(struct publisher *publisher, struct thread thread, bool is_chosen);
/* Does nothing inside a gap. */
void publisher_open_gap(struct publisher *publisher, enum gap_cause cause);
/* For a loss, which counts even inside a gap. */
void publisher_put_gap(struct publisher *publisher, enum gap_cause cause);
void publisher_defer_gap(struct publisher *publisher, enum gap_cause cause);

static inline void publisher_put(struct publisher *publisher, struct flow_event event) {
    if (!publisher->timeline) {
        if (publisher->is_chosen)
            tally_add(publisher->tally, &event, publisher->weight);
    } else if (publisher->is_chosen || event.kind == EVENT_TIME) {
        if (publisher->meter.blocks.count)
            vec_push(&publisher->meter.held, (struct held_event){event, publisher->thread});
        else
            timeline_add(publisher->timeline, &event, &publisher->thread);
    }
}

/* Ends a gap, because something is about to run. */
static inline void publisher_resume(struct publisher *publisher) {
    if (publisher->has_deferred_gap)
        publisher_open_gap(publisher, publisher->deferred_cause);
    publisher->is_in_gap = false;
}

static inline void publisher_count(struct publisher *publisher, enum figure figure,
                                   uint64_t amount) {
    publisher->tally->figures[figure] += amount * publisher->weight;
}

#endif
