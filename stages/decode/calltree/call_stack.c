#include "stages/decode/calltree/call_stack.h"

#include "pipeline/base/intern.h"

/* Keeps runaway recursion from making a path for each level. */
enum { DEEPEST_PATH = 1000 };

/* Functions that call each other make a new path with nearly every call. */
enum { MOST_RECURSIVE_PATHS = 100000 };

static const struct cut deeper_calls = {"[deeper calls]"}, recursive_calls = {"[recursive calls]"};

static void write_call(const struct call_stack *stack, const struct open_frame *frame,
                       enum call_step step) {
    if (!stack->tracker->out)
        return;
    const struct step *at = paths_step(&stack->tracker->paths, frame->step);
    struct call_record call = stack->who;
    call.step = step;
    call.kind = at->kind;
    call.name = at->location.module ? at->location.module->finding.identity : intern(at->name);
    call.address = at->location.address;
    writer_put_interned(stack->tracker->out, RECORD_CALL, &call);
}

void call_stack_push(struct call_stack *stack, struct open_frame frame) {
    vec_push(&stack->frames, frame);
    stack->has_sums = false;
}

void call_stack_keep(struct call_stack *stack, size_t count) {
    for (; stack->announced > count; stack->announced--)
        write_call(stack, &stack->frames.items[stack->announced - 1], CALL_LEAVE);
    stack->has_sums &= count == stack->frames.count;
    stack->frames.count = count;
    stack->placed = min_u64(stack->placed, count);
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
              : paths_child(paths, 0, paths_named_step(paths, FRAME_THREAD, stack->who.comm));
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
        write_call(stack, frame, frame->role == ENTERED_UNSEEN ? CALL_RESUME : CALL_ENTER);
        if (frame->role != ENTERED_UNSEEN) {
            uint32_t sums = paths_sums_of(paths, stack->tracker->event, frame->node);
            paths->sums.items[sums].calls++;
        }
    }
    stack->sums = paths_sums_of(paths, stack->tracker->event, vec_last(&stack->frames)->node);
    stack->has_sums = true;
}

void call_stack_rename(struct call_stack *stack, const char *comm) {
    stack->who.comm = comm;
    stack->placed = 0;
    stack->has_sums = false;
}

void call_stack_restart(struct call_stack *stack, const struct cut *cut) {
    call_stack_keep(stack, 0);
    stack->next = (struct transfer){GO_UNKNOWN};
    if (cut)
        call_stack_push(stack, (struct open_frame){ENTERED_UNSEEN,
                                                   paths_cut_step(&stack->tracker->paths, cut)});
}
