#include "stages/decode/etm/flow/pending.h"

void pending_add_step(struct pending *pending, struct block *block, bool taken) {
    vec_push(&pending->steps, (struct step){block, taken});
}

void pending_add_event(struct pending *pending, struct flow_event event) {
    vec_push(&pending->events, (struct pending_event){pending->steps.count, event});
}

static void publish_in_order(const struct pending *pending, struct publisher *publisher) {
    uint64_t bias = pending->first_bias;
    size_t next = 0;
    for (size_t i = 0; i <= pending->steps.count; i++) {
        for (; next < pending->events.count && pending->events.items[next].step == i; next++) {
            struct flow_event event = pending->events.items[next].event;
            if (event.kind == EVENT_BIAS)
                bias = event.value;
            else if (event.kind == EVENT_CYCLES)
                meter_count(publisher, event.value);
            else
                publisher_put(publisher, event);
        }
        if (i < pending->steps.count) {
            struct step step = pending->steps.items[i];
            if (publisher->meter.is_on)
                meter_add_block(publisher, step.block);
            if (publisher->timeline)
                publisher_put(publisher, (struct flow_event){EVENT_RANGE, (unsigned)step.taken,
                                                             step.block, .value = bias});
            else if (publisher->is_chosen)
                step.block->count[step.taken] += publisher->weight;
        }
    }
}

static void clear(struct pending *pending, uint64_t bias) {
    pending->steps.count = pending->events.count = 0;
    pending->first_bias = bias;
}

void pending_confirm(struct pending *pending, struct publisher *publisher, uint64_t bias) {
    if (pending->steps.count)
        publisher_resume(publisher);
    if (publisher->timeline || publisher->meter.is_on) {
        publish_in_order(pending, publisher);
    } else if (publisher->is_chosen) {
        uint64_t weight = publisher->weight;
        const struct step *steps = pending->steps.items;
        for (size_t i = 0, count = pending->steps.count; i < count; i++)
            steps[i].block->count[steps[i].taken] += weight;
        vec_each (held, &pending->events)
            tally_add(publisher->tally, &held->event, weight);
    }
    clear(pending, bias);
}

uint64_t pending_drop(struct pending *pending, struct publisher *publisher, uint64_t bias) {
    uint64_t size = 0;
    vec_each (step, &pending->steps)
        size += step->block->size;
    if (pending->steps.count)
        meter_stray(publisher);
    vec_each (held, &pending->events) {
        if (held->event.kind == EVENT_TIME)
            publisher_put(publisher, held->event);
        else if (held->event.kind == EVENT_CYCLES)
            meter_count(publisher, held->event.value);
    }
    clear(pending, bias);
    return size / A64_WIDTH;
}

void pending_free(struct pending *pending) {
    vec_free(&pending->steps);
    vec_free(&pending->events);
}
