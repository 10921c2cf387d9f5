#include "stages/decode/calltree/call_stack.h"

#include "pipeline/analysis/cycles.h"
#include "stages/decode/etm/protocol/unit.h"

/* Keeps runaway recursion from making a path for each level. */
enum { DEEPEST_PATH = 1000 };

/* Functions that call each other make a new path with nearly every call. */
enum { MOST_RECURSIVE_PATHS = 100000 };

static const struct cut deeper_calls = {"[deeper calls]"}, recursive_calls = {"[recursive calls]"};

void call_stack_push(struct call_stack *stack, struct open_frame frame) {
    frame.entered = stack->now;
    vec_push(&stack->frames, frame);
    stack->has_sums = false;
}

static void leave_frames(struct call_stack *stack, size_t count, const struct reading *end) {
    stack->has_sums &= count == stack->frames.count;
    for (; stack->frames.count > count; stack->frames.count--)
        if (stack->tracker->observer->leave)
            stack->tracker->observer->leave(stack, end);
    stack->announced = min_u64(stack->announced, count);
    stack->placed = min_u64(stack->placed, count);
}

void call_stack_keep(struct call_stack *stack, size_t count) {
    leave_frames(stack, count, stack->returned ? stack->returned : &stack->now);
}

void call_stack_cut(struct call_stack *stack, size_t count) {
    leave_frames(stack, count, NULL);
}

static struct path_node *node_at(const struct paths *paths, uint32_t node) {
    return &paths->nodes.items[node - 1];
}

static uint32_t repeating_child(struct paths *paths, uint32_t parent, uint32_t step) {
    uint32_t node = paths_child(paths, parent, step);
    node_at(paths, node)->repeats = true;
    return node;
}

/* Past the limit, a mark stands for the frames since the last function that was new on the path.
 * The path keeps the same functions and the same end, so each function's figures stay exact. */
static uint32_t callee_of(struct call_tracker *tracker, uint32_t parent, uint32_t step) {
    struct paths *paths = &tracker->paths;
    const struct table_entry *known = table_find(&paths->node_numbers, parent, step);
    if (known)
        return (uint32_t)known->number;
    uint32_t earlier = parent, base = parent;
    while (earlier && node_at(paths, earlier)->step != step)
        earlier = node_at(paths, earlier)->parent;
    if (!earlier)
        return paths_child(paths, parent, step);
    if (tracker->recursive_paths++ < MOST_RECURSIVE_PATHS)
        return repeating_child(paths, parent, step);
    while (node_at(paths, base)->repeats)
        base = node_at(paths, base)->parent;
    uint32_t mark = repeating_child(paths, base, paths_cut_step(paths, &recursive_calls)),
             node = repeating_child(paths, mark, step);
    table_at(&paths->node_numbers, parent, step)->number = node;
    return node;
}

static uint32_t node_of(const struct call_stack *stack, size_t index) {
    struct paths *paths = &stack->tracker->paths;
    const struct open_frame *frames = stack->frames.items;
    uint32_t parent =
        index ? frames[index - 1].node
              : paths_child(paths, 0, paths_named_step(paths, FRAME_THREAD, stack->comm));
    if (index > DEEPEST_PATH)
        return parent;
    return callee_of(stack->tracker, parent,
                     index == DEEPEST_PATH ? paths_cut_step(paths, &deeper_calls)
                                           : frames[index].step);
}

void call_stack_settle(struct call_stack *stack) {
    struct paths *paths = &stack->tracker->paths;
    for (; stack->placed < stack->frames.count; stack->placed++) {
        struct open_frame *frame = &stack->frames.items[stack->placed];
        frame->node = node_of(stack, stack->placed);
        if (stack->placed < stack->announced)
            continue;
        stack->announced++;
        if (stack->tracker->observer->enter)
            stack->tracker->observer->enter(stack, stack->placed);
        if (frame->role != ENTERED_UNSEEN) {
            uint32_t sums = paths_sums_of(paths, stack->tracker->event, frame->node);
            paths->sums.items[sums].calls++;
        }
    }
    stack->sums = paths_sums_of(paths, stack->tracker->event, vec_last(&stack->frames)->node);
    stack->has_sums = true;
}

void call_stack_rename(struct call_stack *stack, const char *comm) {
    stack->comm = comm;
    stack->placed = 0;
    stack->has_sums = false;
}

void call_stack_restart(struct call_stack *stack, const struct cut *cut) {
    call_stack_cut(stack, 0);
    stack->next = (struct transfer){GO_UNKNOWN};
    if (cut)
        call_stack_push(stack, (struct open_frame){ENTERED_UNSEEN,
                                                   paths_cut_step(&stack->tracker->paths, cut)});
}

enum duration_unit call_stack_tick_unit(const struct call_stack *stack) {
    return stack->source.unit->on_perf_clock && stack->tracker->context->clock.multiplier
               ? UNIT_NANOSECONDS
               : UNIT_TICKS;
}

uint64_t call_stack_time_of(const struct call_stack *stack, uint64_t ticks) {
    return ticks && call_stack_tick_unit(stack) == UNIT_NANOSECONDS
               ? decode_context_nanoseconds(stack->tracker->context, ticks)
               : 0;
}

uint64_t call_stack_time_between(const struct call_stack *stack, uint64_t from, uint64_t to) {
    if (call_stack_tick_unit(stack) == UNIT_NANOSECONDS) {
        from = call_stack_time_of(stack, from);
        to = call_stack_time_of(stack, to);
    }
    return to - min_u64(from, to);
}

uint64_t call_stack_duration(const struct call_stack *stack, const struct reading *end,
                             enum duration_unit *unit) {
    const struct open_frame *frame = vec_last(&stack->frames);
    const struct reading *start = &frame->entered;
    *unit = UNIT_UNKNOWN;
    if (!end || frame->role == ENTERED_UNSEEN)
        return 0;
    /* Only timestamps measure code that was not traced. */
    bool is_traced = frame->role < BARRIER_EXCEPTION || frame->has_traced_handler;
    if (is_traced && unit_counts_cycles(stack->source.unit)) {
        /* No count covers the code just around a gap. */
        if (start->unknown_counts != end->unknown_counts || start->millicycles == end->millicycles)
            return 0;
        *unit = UNIT_CYCLES;
        return whole_cycles(end->millicycles - start->millicycles);
    }
    if (start->ticks) {
        *unit = call_stack_tick_unit(stack);
        return call_stack_time_between(stack, start->ticks, end->ticks);
    }
    if (!is_traced || end->ticks)
        return 0;
    *unit = UNIT_INSTRUCTIONS;
    return end->instructions - start->instructions;
}
