#include "stages/decode/etm/replay.h"

#include "stages/decode/etm/demux/demux.h"

/* One trace ID of one fragment. */
struct stretch {
    size_t piece;
    unsigned id;
};

struct track {
    VEC(struct stretch) stretches;
    size_t opened;
    struct demux demux;
    const struct dated_event *next;
    uint64_t ticks; /* never falls, so that trace with no time keeps its place */
};

static struct trace_source *source_of(const struct track *track) {
    return track->demux.sources[track->demux.only_id];
}

/* Sets `next`, which is NULL at the end of the CPU's trace. */
static void find_next(const struct replay *replay, struct track *track) {
    for (;;) {
        struct trace_source *source = source_of(track);
        track->next = source ? timeline_peek(&source->timeline) : NULL;
        if (track->next) {
            track->ticks = max_u64(track->ticks, track->next->ticks);
            return;
        }
        if (track->opened && demux_advance(&track->demux))
            continue;
        demux_free(&track->demux);
        if (track->opened == track->stretches.count)
            return;
        struct stretch stretch = track->stretches.items[track->opened++];
        track->demux =
            (struct demux){replay->context, replay->worker, replay->pieces[stretch.piece],
                           .keeps_order = true, .only_id = stretch.id};
        demux_start(&track->demux);
    }
}

static bool comes_before(const struct track *left, const struct track *right) {
    if (left->ticks != right->ticks)
        return left->ticks < right->ticks;
    struct stretch a = left->stretches.items[left->opened - 1],
                   b = right->stretches.items[right->opened - 1];
    if (a.piece != b.piece)
        return a.piece < b.piece;
    return left->demux.offset != right->demux.offset ? left->demux.offset < right->demux.offset
                                                     : a.id < b.id;
}

static void hand_over(const struct track *track, replay_handler *handle, void *owner) {
    const struct flow_event *event = &track->next->event;
    const struct trace_source *source = source_of(track);
    uint64_t time = demux_time_of(&track->demux, source, track->next->ticks);
    bool is_withdrawn = event->kind <= EVENT_EDGE && event->block->module->is_withdrawn;
    if (!is_withdrawn && id_ranges_choose(&track->demux.context->options->times, time))
        handle(owner, track->next, source->cpu, time);
}

static void gather_tracks(const struct replay *replay, struct table *tracks) {
    for (size_t i = 0; i < replay->count; i++) {
        const struct piece *piece = replay->pieces[i];
        for (unsigned id = 1; id < TRACE_ID_LIMIT; id++) {
            if (!(piece->trace_ids[id / 64] >> id % 64 & 1))
                continue;
            struct table_entry *entry = table_at(
                tracks, decode_context_unit_of(replay->context, &piece->fragment, id)->cpu, 0);
            if (!entry->pointer)
                entry->pointer = memory_zeroed(1, sizeof(struct track));
            vec_push(&((struct track *)entry->pointer)->stretches, (struct stretch){i, id});
        }
    }
}

/* Restores the order of a binary heap whose item at `at` may be too late for its place. */
static void sift_down(struct track **heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], heap[at]))
            return;
        struct track *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

void replay_run(const struct replay *replay, replay_handler *handle, void *owner) {
    struct table tracks = {0};
    gather_tracks(replay, &tracks);
    VEC(struct track *) heap = {0};
    for (struct table_entry *entry = NULL; (entry = table_next(&tracks, entry));) {
        struct track *track = entry->pointer;
        find_next(replay, track);
        if (track->next)
            vec_push(&heap, track);
    }
    for (size_t i = heap.count / 2; i-- > 0;)
        sift_down(heap.items, heap.count, i);
    while (heap.count) {
        struct track *track = heap.items[0];
        hand_over(track, handle, owner);
        timeline_pop(&source_of(track)->timeline);
        find_next(replay, track);
        if (!track->next)
            heap.items[0] = heap.items[--heap.count];
        sift_down(heap.items, heap.count, 0);
    }
    vec_free(&heap);
    for (struct table_entry *entry = NULL; (entry = table_next(&tracks, entry));)
        vec_free(&((struct track *)entry->pointer)->stretches);
    table_free_pointers(&tracks);
}
