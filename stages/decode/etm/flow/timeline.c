#include "stages/decode/etm/flow/timeline.h"

/* Bounds the memory that trace with few timestamps needs. */
enum { MAX_WAITING = 1 << 16 };

void timeline_settle(struct timeline *timeline) {
    for (; timeline->dated < timeline->events.count; timeline->dated++)
        timeline->events.items[timeline->dated].ticks = timeline->ticks;
}

void timeline_add(struct timeline *timeline, const struct flow_event *event,
                  const struct thread *thread) {
    if (event->kind == EVENT_TIME) {
        timeline->ticks = event->value;
        timeline_settle(timeline);
        return;
    }
    /* A timestamp follows what it dates, but the next one after a gap may come much later. */
    if ((event->kind == EVENT_GAP && event->detail <= GAP_LOST && timeline->ticks) ||
        timeline->events.count - timeline->dated >= MAX_WAITING)
        timeline_settle(timeline);
    vec_push(&timeline->events,
             (struct dated_event){*event, 0, thread->pid, thread->tid, thread->comm});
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
