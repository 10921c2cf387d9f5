#include "stages/decode/etm/tails.h"

#include "stages/decode/etm/demux/demux.h"

#include "stages/decode/etm/replay.h"

/* Linux has trace units synchronize every 4 KB. */
enum { FIRST_TAIL_SIZE = 16 << 10, TAIL_GROWTH = 4 };

/* A point in the order of the replay. */
struct point {
    uint64_t ticks;
    size_t piece;
};

struct count_at {
    struct point point;
    uint64_t count;
};

struct thread_tail {
    uint32_t tid;
    uint64_t born, exited;       /* places */
    VEC(struct count_at) counts; /* once they are trimmed, the latest first */
    bool is_full;                /* they add up to --last */
    bool is_touched;             /* by the tail at hand */
};

/* The fragments of one CPU, or of one thread. */
struct queue {
    struct point bound; /* none of those that are still to be searched is later */
    struct piece *next; /* the one after that at hand; NULL for the last */
};

struct search {
    struct decode_context *context;
    struct etm_worker *worker;
    struct table by_thread;             /* owns them */
    VEC(struct thread_tail *) wanting;  /* in order of exit; takes in all that are not yet full */
    VEC(struct thread_tail *) nameless; /* those that are told apart by their CPU */
    struct point earliest;              /* no full thread's last steps start before it */
    struct table queues;
    bool has_ticks;

    /* Of the tail at hand. */
    size_t piece;
    VEC(struct thread_tail *) touched;
    struct table cpus;
    uint64_t first_ticks; /* the latest at which one of its CPUs starts */
};

static int compare_points(struct point left, struct point right) {
    return left.ticks != right.ticks ? compare_u64(left.ticks, right.ticks)
                                     : compare_u64(left.piece, right.piece);
}

static int compare_latest_first(const void *left, const void *right) {
    return compare_points(((const struct count_at *)right)->point,
                          ((const struct count_at *)left)->point);
}

static struct thread_tail *thread_of(struct search *search, uint32_t tid, uint32_t own_cpu) {
    struct table_entry *entry = table_at(&search->by_thread, tid, own_cpu);
    if (!entry->pointer) {
        entry->pointer = memory_copy(&(struct thread_tail){tid, .exited = UINT64_MAX},
                                     sizeof(struct thread_tail));
        vec_push(&search->wanting, entry->pointer);
        if (replay_own_cpu(tid, 0) != NO_ID)
            vec_push(&search->nameless, entry->pointer);
    }
    return entry->pointer;
}

static bool count_event(void *owner, const struct dated_event *dated,
                        const struct replay_source *source) {
    struct search *search = owner;
    const struct flow_event *event = &dated->event;
    if (event->kind != EVENT_RANGE)
        return true;
    if (!table_at(&search->cpus, source->cpu, 0)->number++)
        search->first_ticks = max_u64(search->first_ticks, dated->ticks);
    search->has_ticks |= dated->ticks != 0;
    struct thread_tail *thread =
        thread_of(search, dated->tid, replay_own_cpu(dated->tid, source->cpu));
    if (!thread->is_touched) {
        /* What a shorter tail of this piece gave is counted again. */
        size_t kept = 0;
        vec_each (count, &thread->counts)
            if (count->point.piece != search->piece)
                thread->counts.items[kept++] = *count;
        thread->counts.count = kept;
        thread->is_touched = true;
        vec_push(&search->touched, thread);
    }
    struct point point = {dated->ticks, search->piece};
    if (!thread->counts.count || compare_points(vec_last(&thread->counts)->point, point) != 0)
        vec_push(&thread->counts, (struct count_at){point});
    vec_last(&thread->counts)->count += search->context->options->calls
                                            ? event->block->is_call && event->detail
                                            : block_instructions(event->block);
    return true;
}

/* Returns whether the thread's last steps are partly in the piece at hand. */
static bool trim(struct search *search, struct thread_tail *thread) {
    vec_sort(&thread->counts, compare_latest_first);
    /* The last call may have no callee in the trace. */
    uint64_t wanted = span_end(search->context->options->last, search->context->options->calls);
    uint64_t sum = 0;
    size_t kept = 0;
    bool uses_piece = false;
    for (; kept < thread->counts.count && sum < wanted; kept++) {
        sum += thread->counts.items[kept].count;
        uses_piece |= thread->counts.items[kept].point.piece == search->piece;
    }
    thread->counts.count = kept;
    thread->is_full = sum >= wanted;
    thread->is_touched = false;
    if (thread->is_full && compare_points(vec_last(&thread->counts)->point, search->earliest) < 0)
        search->earliest = vec_last(&thread->counts)->point;
    return uses_piece;
}

/* Returns whether some thread needs it. */
static bool count_tail(struct search *search, struct piece *tail) {
    search->touched.count = search->first_ticks = 0;
    etm_decode(search->worker, search->context, tail);
    replay_run(&(struct replay){search->worker, search->context, &tail, 1}, count_event, search);
    bool is_needed = false;
    vec_each (thread, &search->touched)
        is_needed |= trim(search, *thread);
    table_free(&search->cpus);
    return is_needed;
}

/* How many threads may have last steps in the fragment before that point; 2 stands for more. */
static unsigned count_wanting(struct search *search, const struct fragment_record *fragment,
                              struct point point) {
    struct thread_tail *found[2];
    unsigned count = 0;
    while (count < 2 && search->wanting.count &&
           (*vec_last(&search->wanting))->exited >= fragment->since) {
        struct thread_tail *thread = search->wanting.items[--search->wanting.count];
        if (!thread->is_full && thread->born <= fragment->place)
            found[count++] = thread;
    }
    for (unsigned i = count; i--;)
        vec_push(&search->wanting, found[i]);
    return count + (compare_points(search->earliest, point) < 0);
}

static bool wants(const struct thread_tail *thread, struct point point) {
    return !thread->is_full || compare_points(vec_last(&thread->counts)->point, point) < 0;
}

/* The same, once it is known which threads ran in the fragment. */
static bool is_wanted_by(struct search *search, const struct table *present, struct point point) {
    for (const struct table_entry *entry = NULL; (entry = table_next(present, entry));) {
        uint32_t tid = (uint32_t)entry->first;
        if (replay_own_cpu(tid, 0) == NO_ID) {
            if (wants(thread_of(search, tid, NO_ID), point))
                return true;
            continue;
        }
        bool is_known = false;
        vec_each (thread, &search->nameless) {
            is_known |= (*thread)->tid == tid;
            if ((*thread)->tid == tid && wants(*thread, point))
                return true;
        }
        if (!is_known)
            return true;
    }
    return false;
}

static struct piece tail_of(const struct piece *whole, size_t size) {
    struct piece tail = *whole;
    struct fragment_record *fragment = &tail.fragment;
    size_t start =
        (fragment->data.size - min_u64(size, fragment->data.size)) / FRAME_SIZE * FRAME_SIZE;
    if (start) {
        if (fragment->format == FRAGMENT_FRAMED)
            tail.first_id = frames_last_id(bytes_slice(fragment->data, 0, start), TRACE_ID_UNKNOWN);
        fragment->data = bytes_slice(fragment->data, start, UINT64_MAX);
        fragment->flags =
            (fragment->flags & FRAGMENT_LOST_AFTER) | FRAGMENT_SNAPSHOT | FRAGMENT_SKIPPED_BEFORE;
        tail.end = fragment->data.size;
    }
    return tail;
}

/* Summing the trace is far quicker than putting it in order. */
static struct table threads_in(struct search *search, struct piece whole) {
    struct table *noted = &search->worker->tally.watched.threads;
    table_free(noted);
    etm_decode(search->worker, search->context, &whole);
    struct table threads = *noted;
    *noted = (struct table){0};
    return threads;
}

/* Returns the tail that is needed, and moves `bound` back to where that starts. */
static struct piece search_piece(struct search *search, const struct piece *whole,
                                 struct point *bound) {
    struct table present = {0};
    struct piece tail = *whole;
    bool is_needed = false, knows_threads = false;
    for (size_t size = FIRST_TAIL_SIZE;; size *= TAIL_GROWTH) {
        tail = tail_of(whole, size);
        is_needed = count_tail(search, &tail);
        bool is_placed = search->touched.count && (search->first_ticks || !search->has_ticks);
        if (is_placed)
            *bound = (struct point){search->first_ticks, search->piece};
        if (tail.end == whole->end)
            break;
        if (!knows_threads) {
            unsigned wanting = count_wanting(search, &whole->fragment, *bound);
            if (!wanting && is_placed)
                break;
            if (wanting == 1 && search->touched.count == 1 && !search->touched.items[0]->is_full)
                continue;
            present = threads_in(search, *whole);
            knows_threads = true;
        }
        if (!is_wanted_by(search, &present, *bound))
            break;
    }
    table_free(&present);
    if (!is_needed)
        tail.end = 0;
    return tail;
}

static int compare_exits(const void *left, const void *right) {
    return compare_u64((*(struct thread_tail *const *)left)->exited,
                       (*(struct thread_tail *const *)right)->exited);
}

static void add_known_threads(struct search *search, const struct exits *exits) {
    const struct tasks *tasks = &search->context->tasks;
    for (const struct table_entry *entry = NULL; (entry = table_next(&tasks->threads, entry));) {
        uint32_t tid = (uint32_t)entry->first;
        struct thread first = tasks_thread_at(tasks, tid, 0),
                      last = tasks_thread_at(tasks, tid, UINT64_MAX);
        if (replay_own_cpu(tid, 0) != NO_ID || !decode_context_chooses(search->context, &last))
            continue;
        struct thread_tail *thread = thread_of(search, tid, NO_ID);
        const struct task_record *exit = exits_of(exits, tid);
        /* A process that was running may be named after its first trace. */
        thread->born = first.pid != first.tid ? first.place : 0;
        thread->exited = exit ? exit->place : UINT64_MAX;
    }
    vec_sort(&search->wanting, compare_exits);
}

void tails_cut(struct piece *pieces, size_t count, struct decode_context *context,
               const struct exits *exits) {
    struct search search = {context, etm_worker_new(), .earliest = {UINT64_MAX, SIZE_MAX}};
    add_known_threads(&search, exits);
    for (search.piece = count; search.piece--;) {
        struct piece *piece = &pieces[search.piece];
        const struct fragment_record *fragment = &piece->fragment;
        struct table_entry *entry =
            table_at(&search.queues, fragment->cpu, fragment->cpu == NO_ID ? fragment->tid : 0);
        if (!entry->pointer)
            entry->pointer = memory_copy(&(struct queue){{UINT64_MAX}}, sizeof(struct queue));
        struct queue *queue = entry->pointer;
        /* The end of each CPU's trace may show threads that the history does not name. */
        if (!queue->next || count_wanting(&search, fragment, queue->bound))
            *piece = search_piece(&search, piece, &queue->bound);
        else
            piece->end = 0;
        if (queue->next && !piece->end)
            queue->next->fragment.flags |= FRAGMENT_SKIPPED_BEFORE;
        queue->next = piece;
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&search.by_thread, entry));)
        vec_free(&((struct thread_tail *)entry->pointer)->counts);
    vec_free(&search.wanting);
    vec_free(&search.nameless);
    vec_free(&search.touched);
    table_free_pointers(&search.by_thread);
    table_free_pointers(&search.queues);
    etm_worker_free(search.worker);
}
