/* The part of a flow that no address has confirmed yet. A zeroed one is empty. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_PENDING_H
#define TRACEMILL_DECODE_ETM_FLOW_PENDING_H

#include "stages/decode/etm/flow/meter.h"

/* A block that ran. */
struct step {
    struct block *block;
    uint64_t taken;
};

struct pending_event {
    size_t step; /* it comes before the step of this number */
    struct flow_event event;
};

struct pending {
    VEC(struct step) steps;
    VEC(struct pending_event) events;
    uint64_t first_bias; /* of the first step; an EVENT_BIAS gives that of later ones */
};

void pending_add_step(struct pending *pending, struct block *block, bool taken);
void pending_add_event(struct pending *pending, struct flow_event event);
/* Both leave it empty. `bias` is that of the next step. */
void pending_confirm(struct pending *pending, struct publisher *publisher, uint64_t bias);
/* Publishes only timestamps and cycle counts. Returns how many instructions it dropped. */
uint64_t pending_drop(struct pending *pending, struct publisher *publisher, uint64_t bias);
void pending_free(struct pending *pending);

/* Adds a step for each atom for as long as blocks are linked, from `*next`, which it moves on.
 * Returns how many atoms it took. */
static inline unsigned pending_follow_links(struct pending *pending, struct block **next,
                                            uint64_t atoms, unsigned count) {
    vec_reserve(&pending->steps, pending->steps.count + count);
    struct step *steps = pending->steps.items + pending->steps.count;
    struct block *block = *next;
    unsigned done = 0;
    for (; done < count && block->next[atoms & 1]; done++, atoms >>= 1) {
        steps[done] = (struct step){block, atoms & 1};
        block = block->next[atoms & 1];
    }
    *next = block;
    pending->steps.count += done;
    return done;
}

#endif
