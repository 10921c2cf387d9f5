#include "stages/decode/calltree/durations.h"

#include "stages/decode/calltree/system_calls.h"
#include "stages/decode/etm/protocol/exceptions.h"

/* A bucket's durations agree in this many leading bits. */
enum { BUCKET_BITS = 6 };
/* The kernel tells within this many frames which exception it is handling. */
enum { DEEPEST_DISPATCH = 32 };

/* The note of an exception's barrier. */
struct cause {
    const char *system_call;
    uint32_t step; /* of its function; 0 for none */
};

static void *note_cause(struct call_stack *stack, const struct flow_event *exception) {
    struct cause *cause = memory_zeroed(1, sizeof *cause);
    if (exception->detail != EXCEPTION_CALL)
        return cause;
    uint64_t number = system_call_number(stack);
    const struct open_frame *caller = vec_last(&stack->frames);
    if (number != NO_SYSTEM_CALL)
        cause->system_call = system_call_name(number);
    else if (caller->module && !stack->next.unreadable)
        cause->step = caller->step;
    return cause;
}

static void refine_cause(struct call_stack *stack, size_t index) {
    struct landmarks *landmarks = &stack->tracker->landmarks;
    struct open_frame *frames = stack->frames.items, *frame = &frames[index];
    if (!index || !frame->module || !frame->module->is_kernel)
        return;
    struct landmark own = landmarks_at(landmarks, frame->module, frame->span.start);
    const struct open_frame *caller = frame - 1;
    bool is_handler = caller->last && caller->last->exit == EXIT_INDIRECT &&
                      landmarks_at(landmarks, caller->last->module, caller->span.start).kind ==
                          LANDMARK_DISPATCHER;
    if (own.kind != LANDMARK_SYSTEM_CALL && !is_handler)
        return;
    for (size_t i = index; i-- > index - min_u64(index, DEEPEST_DISPATCH);) {
        struct cause *cause = frames[i].note;
        if (!cause)
            continue;
        for (size_t between = i + 1; between < index; between++)
            frames[between].dispatches = true;
        if (is_handler && !cause->step)
            cause->step = frame->step;
        else if (!is_handler && !cause->system_call)
            *cause = (struct cause){own.name};
        return;
    }
}

static struct timed *timed_of(const struct call_stack *stack, enum duration_unit unit) {
    struct durations *durations = stack->tracker->owner;
    const struct open_frame *frame = vec_last(&stack->frames);
    const struct cause *noted = frame->note;
    struct cause cause = noted ? *noted : (struct cause){.step = frame->step};
    uint64_t kind = noted ? frame->exception + 1ULL : 0;
    struct table_entry *entry = table_at(&durations->by_key, table_key(cause.system_call),
                                         (kind * UNIT_COUNT + unit) << 32 | cause.step);
    if (!entry->pointer) {
        struct timed timed = {noted ? exception_name(frame->exception) : NULL, cause.system_call,
                              .unit = unit};
        if (cause.step)
            timed.function = paths_step(&stack->tracker->paths, cause.step)->location;
        entry->pointer = memory_copy(&timed, sizeof timed);
        vec_push(&durations->all, entry->pointer);
    }
    return entry->pointer;
}

static void add_to_bucket(struct timed *timed, uint64_t duration, struct window window) {
    unsigned dropped =
        duration >> BUCKET_BITS ? 64 - BUCKET_BITS - (unsigned)__builtin_clzll(duration) : 0;
    uint64_t floor = duration >> dropped << dropped;
    size_t rank = vec_rank(&timed->buckets, floor, floor);
    if (!rank || timed->buckets.items[rank - 1].floor != floor) {
        vec_reserve(&timed->buckets, timed->buckets.count + 1);
        struct bucket *at = timed->buckets.items + rank;
        memmove(at + 1, at, (timed->buckets.count++ - rank++) * sizeof *at);
        *at = (struct bucket){floor, .least = duration};
    }
    struct bucket *bucket = &timed->buckets.items[rank - 1];
    /* The first calls of a function are often cold, so the example moves on. */
    if (!(bucket->count & (bucket->count - 1)))
        bucket->example = window;
    bucket->count++;
    bucket->total += duration;
    bucket->least = min_u64(bucket->least, duration);
    bucket->most = max_u64(bucket->most, duration);
}

static void add_call(struct call_stack *stack, const struct reading *end) {
    const struct open_frame *frame = vec_last(&stack->frames);
    enum duration_unit unit;
    uint64_t duration = call_stack_duration(stack, end, &unit);
    if (unit == UNIT_UNKNOWN) {
        ((struct durations *)stack->tracker->owner)->unknown += frame->module != NULL;
        return;
    }
    struct timed *timed = timed_of(stack, unit);
    struct window window = {frame->entered.blocks, end->blocks, stack->tid, stack->cpu};
    timed->dispatches |= frame->dispatches;
    add_to_bucket(timed, duration, window);
    size_t at = min_u64(timed->count++, SLOWEST_KEPT);
    for (; at && timed->slowest[at - 1].duration < duration; at--)
        if (at < SLOWEST_KEPT)
            timed->slowest[at] = timed->slowest[at - 1];
    if (at < SLOWEST_KEPT)
        timed->slowest[at] = (struct single_call){duration,
                                                  call_stack_time_of(stack, frame->entered.ticks),
                                                  frame->entered.ticks,
                                                  window,
                                                  stack->source.cpu,
                                                  stack->pid,
                                                  stack->comm,
                                                  stack->frames.count > 1 ? frame[-1].node : 0};
}

static void leave(struct call_stack *stack, const struct reading *end) {
    const struct open_frame *frame = vec_last(&stack->frames);
    bool is_call = frame->module && frame->role != ENTERED_UNSEEN &&
                   frame->span.kind != SPAN_STUBS && stack->frames.count <= stack->announced;
    if (end && (is_call || frame->note))
        add_call(stack, end);
    free(frame->note);
}

static void add_block(struct call_stack *stack, const struct dated_event *dated) {
    struct durations *durations = stack->tracker->owner;
    thread_sums_add(&durations->threads, stack, &dated->event);
    struct turns *turns = &durations->turns;
    if (!turns->count || vec_last(turns)->fragment != stack->source.fragment ||
        vec_last(turns)->cpu != stack->source.cpu)
        vec_push(turns,
                 (struct turn){stack->tracker->blocks, stack->source.fragment, stack->source.cpu});
    if (dated->event.millicycles) {
        while (durations->millicycles.count <= stack->sums)
            vec_push(&durations->millicycles, 0);
        durations->millicycles.items[stack->sums] += dated->event.millicycles;
    }
    if (dated->began == dated->ticks)
        return;
    if (!stack->note)
        stack->note = memory_zeroed(1, sizeof dated->ticks);
    uint64_t *counted_until = stack->note;
    if (*counted_until == dated->ticks)
        return;
    *counted_until = dated->ticks;
    struct tick_intervals_record *intervals = &durations->intervals[call_stack_tick_unit(stack)];
    uint64_t length = call_stack_time_between(stack, dated->began, dated->ticks);
    intervals->count++;
    intervals->total += length;
    intervals->longest = max_u64(intervals->longest, length);
}

const struct call_observer durations_observer = {refine_cause, leave, add_block, note_cause};

const struct bucket *timed_median(const struct timed *timed) {
    const struct bucket *bucket = timed->buckets.items;
    for (uint64_t rank = (timed->count + 1) / 2; rank > bucket->count; bucket++)
        rank -= bucket->count;
    return bucket;
}

const char *timed_publish(const struct timed *timed, struct modules *modules, struct profile *out) {
    return timed->function.module ? modules_publish(modules, timed->function, false, out) : NULL;
}

void durations_publish(const struct durations *durations, struct modules *modules,
                       struct profile *out) {
    vec_each (item, &durations->all) {
        const struct timed *timed = *item;
        const char *image = timed_publish(timed, modules, out);
        vec_each (bucket, &timed->buckets)
            profile_add(out, duration, timed->exception, timed->system_call, image,
                        timed->function.address, timed->unit, bucket->floor, bucket->count,
                        bucket->total, bucket->least, bucket->most);
    }
    for (enum duration_unit unit = 0; unit < UNIT_COUNT; unit++) {
        const struct tick_intervals_record *sums = &durations->intervals[unit];
        if (sums->count)
            profile_add(out, tick_intervals, unit, sums->count, sums->total, sums->longest);
    }
    profile_count(out, "trace.untimed_calls", durations->unknown);
}

void durations_free(struct durations *durations) {
    vec_each (timed, &durations->all)
        vec_free(&(*timed)->buckets);
    vec_free(&durations->all);
    vec_free(&durations->millicycles);
    vec_free(&durations->turns);
    thread_sums_free(&durations->threads);
    table_free_pointers(&durations->by_key);
}
