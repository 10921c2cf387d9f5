/* Each call and return as a record, in order. */
#include "stages/decode/calltree/calls.h"

#include "pipeline/base/intern.h"
#include "stages/decode/calltree/tracker.h"

struct call_writer {
    struct writer *out;
    struct table surplus; /* with --last, by thread: the calls that are still to be skipped */
};

static uint64_t *surplus_of(const struct call_stack *stack) {
    struct call_writer *writer = stack->tracker->owner;
    struct table_entry *entry = table_find(&writer->surplus, stack->tid, stack->cpu);
    return entry ? &entry->number : NULL;
}

static bool is_call(const struct open_frame *frame) {
    return frame->role == ENTERED_BY_CALL || frame->role == ENTERED_BY_JUMP;
}

static void count_call(struct call_stack *stack, size_t index) {
    struct call_writer *writer = stack->tracker->owner;
    if (is_call(&stack->frames.items[index]))
        table_at(&writer->surplus, stack->tid, stack->cpu)->number++;
}

static void write_call(const struct call_stack *stack, const struct open_frame *frame,
                       struct call_record call) {
    const struct call_writer *writer = stack->tracker->owner;
    const struct step *at = paths_step(&stack->tracker->paths, frame->step);
    const struct reading *when = call.step == CALL_UNTRACED ? &frame->entered : &stack->now;
    call.cpu = stack->cpu;
    call.pid = stack->pid;
    call.tid = stack->tid;
    call.comm = stack->comm;
    call.time = call_stack_time_of(stack, when->ticks);
    call.ticks = when->ticks;
    call.cycles = when->millicycles / CYCLE_PARTS;
    call.instructions = stack->tracker->instructions;
    call.kind = at->kind;
    call.name = at->location.module ? at->location.module->finding.identity : intern(at->name);
    call.address = at->location.address;
    writer_put_interned(writer->out, RECORD_CALL, &call);
}

/* A surplus is 1 from the last call that is skipped, and 0 once the open frames are written. */
static void enter(struct call_stack *stack, size_t index) {
    const struct open_frame *frames = stack->frames.items;
    uint64_t *surplus = surplus_of(stack);
    if (surplus && *surplus) {
        if (!is_call(&frames[index]) || --*surplus)
            return;
        for (size_t i = 0; i < index; i++)
            write_call(stack, &frames[i], (struct call_record){CALL_RESUME});
    }
    write_call(
        stack, &frames[index],
        (struct call_record){frames[index].role == ENTERED_UNSEEN ? CALL_RESUME : CALL_ENTER});
}

static void leave(struct call_stack *stack, const struct reading *end) {
    const struct open_frame *frame = vec_last(&stack->frames);
    const uint64_t *surplus = surplus_of(stack);
    bool is_open = stack->frames.count <= stack->announced;
    if ((surplus && *surplus) || (!is_open && frame->role != BARRIER_EXCEPTION))
        return;
    enum duration_unit unit;
    uint64_t duration = call_stack_duration(stack, end, &unit);
    write_call(stack, frame,
               (struct call_record){is_open ? CALL_LEAVE : CALL_UNTRACED, .unit = unit, duration});
}

void calls_write(const struct replay *replay, struct writer *out) {
    struct call_writer writer = {out};
    struct call_tracker tracker;
    uint64_t last = replay->context->options->last;
    if (last) {
        tracker_run(&tracker, replay, &(struct call_observer){count_call}, &writer);
        tracker_free(&tracker);
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&writer.surplus, entry));)
        entry->number = entry->number > last ? entry->number - last + 1 : 0;
    tracker_run(&tracker, replay, &(struct call_observer){enter, leave}, &writer);
    tracker_free(&tracker);
    table_free(&writer.surplus);
}
