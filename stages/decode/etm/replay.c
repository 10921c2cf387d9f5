#include "stages/decode/etm/replay.h"

#include "stages/decode/etm/demux/demux.h"

/* One trace ID of one fragment. */
struct stretch {
    size_t piece;
    unsigned id;
};

/* One CPU's trace through all fragments. */
struct cpu_trace {
    VEC(struct stretch) stretches;
    size_t opened;                  /* this many stretches have been started */
    struct demux demux;             /* of the last of those */
    const struct dated_event *next; /* NULL at the end */
    uint64_t ticks;                 /* never falls, so that trace with no time keeps its place */
    struct replay_source source;    /* of `next` */
    uint64_t dated_ticks;           /* from which the source has its time */
};

static struct trace_source *source_of(const struct cpu_trace *trace) {
    return trace->demux.sources[trace->demux.only_id];
}

/* Sets `next`, decoding more of the trace if need be. */
static void find_next(const struct replay *replay, struct cpu_trace *trace) {
    for (;;) {
        struct trace_source *source = source_of(trace);
        trace->next = source ? timeline_peek(&source->timeline) : NULL;
        if (trace->next) {
            trace->ticks = max_u64(trace->ticks, trace->next->ticks);
            return;
        }
        if (trace->opened && demux_advance(&trace->demux))
            continue;
        demux_free(&trace->demux);
        if (trace->opened == trace->stretches.count)
            return;
        struct stretch stretch = trace->stretches.items[trace->opened++];
        trace->demux =
            (struct demux){replay->context, replay->worker, replay->pieces[stretch.piece],
                           .keeps_order = true, .only_id = stretch.id};
        demux_start(&trace->demux);
        trace->source.unit = NULL;
        trace->source.fragment = &trace->demux.piece->fragment;
        trace->source.follows_skip |= trace->source.fragment->flags & FRAGMENT_SKIPPED_BEFORE;
    }
}

static bool comes_before(const struct cpu_trace *left, const struct cpu_trace *right) {
    if (left->ticks != right->ticks)
        return left->ticks < right->ticks;
    struct stretch a = left->stretches.items[left->opened - 1],
                   b = right->stretches.items[right->opened - 1];
    if (a.piece != b.piece)
        return a.piece < b.piece;
    return left->demux.offset != right->demux.offset ? left->demux.offset < right->demux.offset
                                                     : a.id < b.id;
}

static bool deliver(const struct replay *replay, struct cpu_trace *trace, replay_handler *handle,
                    void *owner) {
    const struct flow_event *event = &trace->next->event;
    struct replay_source *source = &trace->source;
    if (!source->unit || trace->dated_ticks != trace->next->ticks) {
        trace->dated_ticks = trace->next->ticks;
        source->unit = source_of(trace)->flow.unit;
        source->cpu = source_of(trace)->cpu;
        source->time = demux_time_of(&trace->demux, source_of(trace), trace->dated_ticks);
    }
    const struct id_ranges *times = &replay->context->options->times;
    if (times->count && !replay->ignores_times && !id_ranges_choose(times, source->time)) {
        source->follows_skip = true;
        return true;
    }
    if (event->kind <= EVENT_EDGE && event->block->module->is_withdrawn)
        return true;
    bool goes_on = handle(owner, trace->next, source);
    source->follows_skip = false;
    return goes_on;
}

static void gather_traces(const struct replay *replay, struct table *traces) {
    for (size_t i = 0; i < replay->count; i++) {
        const struct piece *piece = replay->pieces[i];
        for (unsigned id = TRACE_ID_NULL + 1; id < TRACE_ID_LIMIT; id++) {
            if (!(piece->trace_ids[id / 64] >> id % 64 & 1))
                continue;
            struct table_entry *entry = table_at(
                traces, decode_context_unit_of(replay->context, &piece->fragment, id)->cpu, 0);
            if (!entry->pointer)
                entry->pointer = memory_zeroed(1, sizeof(struct cpu_trace));
            vec_push(&((struct cpu_trace *)entry->pointer)->stretches, (struct stretch){i, id});
        }
    }
}

/* Restores the order of a binary heap whose item at `at` may be too late for its place. */
static void sift_down(struct cpu_trace **heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], heap[at]))
            return;
        struct cpu_trace *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

void replay_run(const struct replay *replay, replay_handler *handle, void *owner) {
    struct table traces = {0};
    gather_traces(replay, &traces);
    VEC(struct cpu_trace *) heap = {0};
    for (struct table_entry *entry = NULL; (entry = table_next(&traces, entry));) {
        struct cpu_trace *trace = entry->pointer;
        find_next(replay, trace);
        if (trace->next)
            vec_push(&heap, trace);
    }
    for (size_t i = heap.count / 2; i-- > 0;)
        sift_down(heap.items, heap.count, i);
    while (heap.count && deliver(replay, heap.items[0], handle, owner)) {
        struct cpu_trace *trace = heap.items[0];
        timeline_pop(&source_of(trace)->timeline);
        find_next(replay, trace);
        if (!trace->next)
            heap.items[0] = heap.items[--heap.count];
        sift_down(heap.items, heap.count, 0);
    }
    vec_each (trace, &heap)
        demux_free(&(*trace)->demux);
    vec_free(&heap);
    for (struct table_entry *entry = NULL; (entry = table_next(&traces, entry));)
        vec_free(&((struct cpu_trace *)entry->pointer)->stretches);
    table_free_pointers(&traces);
}
