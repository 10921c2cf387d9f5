#include "stages/decode/etm/flow/timeline.h"

/* Bounds the memory that trace with few timestamps needs. */
enum { MAX_WAITING = 1 << 16 };

void timeline_settle(struct timeline *timeline) {
    for (; timeline->dated < timeline->events.count; timeline->dated++) {
        struct dated_event *dated = &timeline->events.items[timeline->dated];
        dated->ticks = dated->began = dated->ended = timeline->ticks;
    }
}

/* Code that was not timed is taken to run an instruction in each cycle. */
static uint64_t weight_of(const struct flow_event *event) {
    return event->kind != EVENT_RANGE ? 0
           : event->millicycles       ? event->millicycles
                                      : (uint64_t)event->block->size * CYCLE_PARTS / A64_WIDTH;
}

/* The events from `first` on ran between `since` and the latest timestamp. */
static void share_time(struct timeline *timeline, size_t first, uint64_t since) {
    struct dated_event *events = timeline->events.items;
    uint64_t whole = 0, done = 0, span = timeline->ticks - since, now = since;
    for (size_t i = first; i < timeline->dated; i++)
        whole += weight_of(&events[i].event);
    for (size_t i = first; whole && i < timeline->dated; i++) {
        double share = (double)(done += weight_of(&events[i].event)) / (double)whole;
        events[i].began = now;
        events[i].ended = now = since + (share < 1 ? (uint64_t)(share * (double)span) : span);
    }
}

void timeline_add(struct timeline *timeline, const struct flow_event *event,
                  const struct thread *thread) {
    if (event->kind == EVENT_TIME) {
        uint64_t since = timeline->ticks;
        size_t first = timeline->dated;
        timeline->ticks = event->value;
        timeline_settle(timeline);
        if (since && since < timeline->ticks && !timeline->has_gap)
            share_time(timeline, first, since);
        timeline->has_gap = false;
        return;
    }
    bool is_gap = event->kind == EVENT_GAP && event->detail <= GAP_LOST;
    timeline->has_gap |= is_gap;
    /* A timestamp follows what it dates, but the next one after a gap may come much later. */
    if ((is_gap && timeline->ticks) || timeline->events.count - timeline->dated >= MAX_WAITING)
        timeline_settle(timeline);
    vec_push(&timeline->events,
             (struct dated_event){*event, .pid = thread->pid, thread->tid, thread->comm});
}

const struct dated_event *timeline_peek(struct timeline *timeline) {
    if (timeline->taken < timeline->dated)
        return &timeline->events.items[timeline->taken];
    if (timeline->taken) {
        timeline->events.count -= timeline->taken;
        memmove(timeline->events.items, timeline->events.items + timeline->taken,
                timeline->events.count * sizeof *timeline->events.items);
        timeline->taken = timeline->dated = 0;
    }
    return NULL;
}
