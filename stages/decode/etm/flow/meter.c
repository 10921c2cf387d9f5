#include "stages/decode/etm/flow/meter.h"

static void start_interval(struct publisher *publisher) {
    struct meter *meter = &publisher->meter;
    vec_each (held, &meter->held)
        timeline_add(publisher->timeline, &held->event, &held->thread);
    meter->instructions = meter->blocks.count = meter->held.count = 0;
}

void meter_gap(struct publisher *publisher) {
    start_interval(publisher);
    publisher->meter.follows_gap = true;
    publisher->meter.is_astray = false;
}

void meter_stray(struct publisher *publisher) {
    start_interval(publisher);
    publisher->meter.is_astray = true;
}

static void pay_events(struct meter *meter, struct cycle_shares shares) {
    struct flow_event *last = NULL;
    vec_each (held, &meter->held) {
        uint64_t instructions =
            held->event.kind == EVENT_RANGE ? block_instructions(held->event.block) : 0;
        if (!instructions)
            continue;
        last = &held->event;
        last->millicycles = shares.each * instructions;
    }
    if (last && meter->is_last_chosen)
        last->millicycles += shares.extra * block_instructions(last->block) + shares.rest;
}

static void pay_blocks(const struct meter *meter, struct cycle_shares shares) {
    struct block_cycles *last = NULL;
    vec_each (block, &meter->blocks) {
        last = block_cycles(*block);
        last->each += shares.each * meter->weight;
        last->timed += meter->weight;
    }
    if (last && meter->is_last_chosen) {
        last->each += shares.extra * meter->weight;
        last->rest += shares.rest * meter->weight;
    }
}

void meter_pay(struct publisher *publisher, struct cycle_shares shares) {
    if (publisher->timeline)
        pay_events(&publisher->meter, shares);
    else
        pay_blocks(&publisher->meter, shares);
    start_interval(publisher);
}

static void keep_apart(struct publisher *publisher, enum cycles_apart reason, uint64_t cycles) {
    struct flow_event event = {EVENT_CYCLES, reason, .value = cycles};
    start_interval(publisher);
    if (publisher->timeline || reason == CYCLES_UNKNOWN)
        publisher_put(publisher, event);
    else if (publisher->is_chosen)
        tally_add(publisher->tally, &event, publisher->meter.weight);
}

void meter_count(struct publisher *publisher, uint64_t cycles) {
    struct meter *meter = &publisher->meter;
    bool has_run = meter->instructions;
    if (!cycles)
        keep_apart(publisher, CYCLES_UNKNOWN, 0);
    else if (!meter_is_whole(meter) || !has_run)
        keep_apart(publisher, meter->follows_gap ? CYCLES_AFTER_GAP : CYCLES_UNPLACED, cycles);
    else
        meter_pay(publisher, shares_of(cycles, meter->threshold, meter->instructions,
                                       block_instructions(meter->last)));
    /* The piece in whose turn the count came answers for the total, since no earlier piece may have
     * seen this CPU. One that has shared it out takes it back. */
    if (publisher->is_chosen)
        publisher->tally->figures[FIGURE_CYCLES_UNPLACED] +=
            cycles * (publisher->weight - meter->weight);
    meter->weight = publisher->weight;
    meter->follows_gap = false;
    meter->is_astray &= !has_run;
}

void meter_free(struct meter *meter) {
    vec_free(&meter->blocks);
    vec_free(&meter->held);
}
