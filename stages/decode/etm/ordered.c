/* The flow in order: each CPU's trace is decoded a chunk at a time, and the CPUs merge by time. */
#include "stages/decode/etm/etm.h"

#include "pipeline/base/intern.h"
#include "stages/decode/etm/reading.h"

/* One trace ID of one fragment. */
struct stretch {
    size_t piece;
    unsigned id;
};

struct track {
    VEC(struct stretch) stretches;
    size_t opened;
    struct reading reading;
    const struct dated_event *next;
    uint64_t ticks; /* never falls, so that trace with no time keeps its place */
};

struct merger {
    struct etm_worker *worker;
    struct scene *scene;
    struct piece *const *pieces;
    struct writer *out;
    const char *nothing;
};

static struct lane *lane_of(const struct track *track) {
    return track->reading.lanes[track->reading.only_id];
}

/* Sets `next`, which is NULL at the end of the CPU's trace. */
static void find_next(const struct merger *merger, struct track *track) {
    for (;;) {
        struct lane *lane = lane_of(track);
        track->next = lane ? timeline_peek(&lane->timeline) : NULL;
        if (track->next) {
            track->ticks = max_u64(track->ticks, track->next->ticks);
            return;
        }
        if (track->opened && reading_advance(&track->reading))
            continue;
        reading_free(&track->reading);
        if (track->opened == track->stretches.count)
            return;
        struct stretch stretch = track->stretches.items[track->opened++];
        track->reading =
            (struct reading){merger->scene, merger->worker, merger->pieces[stretch.piece],
                             .keeps_order = true, .only_id = stretch.id};
        reading_start(&track->reading);
    }
}

static bool comes_before(const struct track *left, const struct track *right) {
    if (left->ticks != right->ticks)
        return left->ticks < right->ticks;
    struct stretch a = left->stretches.items[left->opened - 1],
                   b = right->stretches.items[right->opened - 1];
    return a.piece != b.piece ? a.piece < b.piece : a.id < b.id;
}

static void write_event(const struct merger *merger, const struct track *track) {
    const struct dated_event *dated = track->next;
    const struct flow_event *event = &dated->event;
    const struct block *block = event->block;
    const struct lane *lane = lane_of(track);
    struct flow_record flow = {.cpu = lane->cpu,
                               .pid = dated->pid,
                               .tid = dated->tid,
                               .comm = dated->comm,
                               .time = reading_time_of(&track->reading, lane, dated->ticks),
                               .detail = merger->nothing,
                               .image = merger->nothing};
    if (event->kind == EVENT_RANGE || event->kind == EVENT_EXCEPTION) {
        flow.start = flow.end = block->address + event->value;
        flow.image = block->module->finding.identity;
        flow.address = block->address;
    }
    if (event->kind == EVENT_RANGE && !block->module->is_withdrawn) {
        flow.end += block->size;
        flow.instruction_set = block->set;
        flow.taken = event->detail && block->exit < EXIT_ONWARD;
    } else if (event->kind == EVENT_EXCEPTION) {
        flow.kind = FLOW_EXCEPTION;
        flow.detail = intern(exception_name(event->detail));
    } else if (event->kind == EVENT_EXCEPTION_RETURN) {
        flow.kind = FLOW_EXCEPTION_RETURN;
    } else if (event->kind == EVENT_GAP) {
        flow.kind = FLOW_GAP;
        flow.detail = intern(gap_name(event->detail));
    } else {
        return;
    }
    if (id_ranges_choose(&merger->scene->options->times, flow.time))
        writer_put_interned(merger->out, RECORD_FLOW, &flow);
}

static void gather_tracks(const struct merger *merger, size_t count, struct table *tracks) {
    for (size_t i = 0; i < count; i++) {
        const struct piece *piece = merger->pieces[i];
        for (unsigned id = 1; id < TRACE_ID_LIMIT; id++) {
            if (!(piece->trace_ids[id / 64] >> id % 64 & 1))
                continue;
            struct table_entry *entry =
                table_at(tracks, scene_unit_of(merger->scene, &piece->fragment, id)->cpu, 0);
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

void etm_write_flow(struct etm_worker *worker, struct scene *scene, struct piece *const *pieces,
                    size_t count, struct writer *out) {
    struct merger merger = {worker, scene, pieces, out, intern("")};
    struct table tracks = {0};
    gather_tracks(&merger, count, &tracks);
    VEC(struct track *) heap = {0};
    for (struct table_entry *entry = NULL; (entry = table_next(&tracks, entry));) {
        struct track *track = entry->pointer;
        find_next(&merger, track);
        if (track->next)
            vec_push(&heap, track);
    }
    for (size_t i = heap.count / 2; i-- > 0;)
        sift_down(heap.items, heap.count, i);
    while (heap.count) {
        struct track *track = heap.items[0];
        write_event(&merger, track);
        timeline_pop(&lane_of(track)->timeline);
        find_next(&merger, track);
        if (!track->next)
            heap.items[0] = heap.items[--heap.count];
        sift_down(heap.items, heap.count, 0);
    }
    vec_free(&heap);
    for (struct table_entry *entry = NULL; (entry = table_next(&tracks, entry));)
        vec_free(&((struct track *)entry->pointer)->stretches);
    table_free_pointers(&tracks);
}
