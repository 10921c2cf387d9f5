#include "stages/decode/etm/flow/pending.h"

#include "pipeline/image/a64.h"

void pending_add_step(struct flow *flow, struct block *block, bool taken) {
    vec_push(&flow->steps, (struct step){block, taken});
}

void pending_add_mark(struct flow *flow, struct flow_event event) {
    vec_push(&flow->marks, (struct mark){flow->steps.count, event});
}

void pending_publish(struct flow *flow, struct flow_event event) {
    if (flow->timeline && (flow->is_chosen || event.kind == EVENT_TIME))
        timeline_add(flow->timeline, &event, &flow->thread);
    else if (flow->is_chosen)
        tally_add(flow->tally, &event, flow->weight);
}

void pending_publish_gap(struct flow *flow, enum gap_cause cause) {
    if (!flow->is_in_gap)
        pending_publish(flow, (struct flow_event){EVENT_GAP, cause});
    flow->is_in_gap = true;
    flow->gap_is_owed = false;
}

void pending_resume(struct flow *flow) {
    if (flow->gap_is_owed)
        pending_publish_gap(flow, flow->owed_cause);
    flow->is_in_gap = false;
}

static void publish_in_order(struct flow *flow) {
    uint64_t bias = flow->first_bias;
    size_t mark = 0;
    for (size_t i = 0; i <= flow->steps.count; i++) {
        for (; mark < flow->marks.count && flow->marks.items[mark].step == i; mark++) {
            struct flow_event event = flow->marks.items[mark].event;
            if (event.kind == EVENT_BIAS)
                bias = event.value;
            else
                pending_publish(flow, event);
        }
        if (i < flow->steps.count) {
            struct step step = flow->steps.items[i];
            pending_publish(flow, (struct flow_event){EVENT_RANGE, (unsigned)step.taken, step.block,
                                                      .value = bias});
        }
    }
}

static void clear(struct flow *flow) {
    flow->steps.count = flow->marks.count = 0;
    flow->first_bias = flow->bias;
}

void pending_confirm(struct flow *flow) {
    if (flow->steps.count)
        pending_resume(flow);
    if (flow->timeline) {
        publish_in_order(flow);
    } else if (flow->is_chosen) {
        uint64_t weight = flow->weight;
        const struct step *steps = flow->steps.items;
        for (size_t i = 0, count = flow->steps.count; i < count; i++)
            steps[i].block->count[steps[i].taken] += weight;
        vec_each (mark, &flow->marks)
            tally_add(flow->tally, &mark->event, weight);
    }
    clear(flow);
}

uint64_t pending_drop(struct flow *flow) {
    uint64_t size = 0;
    vec_each (step, &flow->steps)
        size += step->block->size;
    vec_each (mark, &flow->marks)
        if (mark->event.kind == EVENT_TIME)
            pending_publish(flow, mark->event);
    clear(flow);
    return size / A64_WIDTH;
}
