#include "stages/decode/calltree/calls.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/t32.h"
#include "stages/decode/calltree/follow.h"

struct threads {
    struct call_tracker tracker;
    VEC(struct call_stack *) stacks; /* in the order that they first ran */
    struct table by_thread;          /* owns them; idle and unknown threads have one for each CPU */
    struct table by_cpu;             /* the one that ran there last */
    struct call_stack *latest; /* of the last event; the next two are valid unless it is NULL */
    uint32_t latest_cpu;
    const char *latest_comm;
    uint64_t losses;
};

static struct call_stack *stack_of(struct threads *threads, const struct dated_event *dated,
                                   uint32_t cpu) {
    struct call_stack *stack = threads->latest;
    if (stack && stack->who.tid == dated->tid && threads->latest_cpu == cpu &&
        threads->latest_comm == dated->comm)
        return stack;
    uint32_t own_cpu = dated->tid && dated->tid != NO_ID ? NO_ID : cpu;
    struct table_entry *entry = table_at(&threads->by_thread, dated->tid, own_cpu);
    if (!entry->pointer) {
        entry->pointer = memory_copy(&(struct call_stack){&threads->tracker,
                                                          {.cpu = own_cpu, dated->pid, dated->tid},
                                                          .losses_seen = threads->losses},
                                     sizeof *stack);
        vec_push(&threads->stacks, entry->pointer);
    }
    stack = table_at(&threads->by_cpu, cpu, 0)->pointer = threads->latest = entry->pointer;
    threads->latest_cpu = cpu;
    threads->latest_comm = dated->comm;
    const char *comm = dated->comm && *dated->comm ? dated->comm : intern("[unknown thread]");
    if (stack->who.comm != comm)
        call_stack_rename(stack, comm);
    return stack;
}

static uint64_t instructions_in(const struct block *block) {
    if (block->set != SET_T32)
        return block->size / A64_WIDTH;
    struct bytes code = bytes_slice(module_code_at(block->module, block->address), 0, block->size);
    uint64_t count = 0;
    for (size_t at = 0; at + T32_HALFWORD <= code.size; count++)
        at += t32_width(load_u16(code.data + at));
    return count;
}

static struct transfer transfer_from(const struct block *block, bool is_taken, uint64_t bias) {
    uint64_t end = block_end(block) + bias,
             target = block->exit == EXIT_INDIRECT ? 0 : block->target + bias;
    if (!is_taken || block->exit >= EXIT_ONWARD || target == end)
        return (struct transfer){GO_ONWARD, end};
    if (block->is_exception_return)
        return (struct transfer){GO_FROM_BARRIER, .after_exception_return = true};
    if (block->set != SET_A64)
        target = 0;
    return (struct transfer){block->is_call     ? GO_CALL
                             : block->is_return ? GO_RETURN
                                                : GO_JUMP,
                             target, end};
}

static void run_block(struct call_stack *stack, const struct flow_event *event) {
    const struct block *block = event->block;
    struct call_tracker *tracker = stack->tracker;
    stack->who.instructions = tracker->instructions;
    follow_to_code(stack, (struct destination){{block->module, block->address, true},
                                               block->address + event->value});
    if (!stack->has_sums)
        call_stack_settle(stack);
    uint64_t count = instructions_in(block);
    struct path_sums *sums = &tracker->paths.sums.items[stack->sums];
    sums->samples += count;
    sums->period += count;
    stack->who.instructions = tracker->instructions += count;
    stack->next = transfer_from(block, event->detail, event->value);
    if (stack->next.kind == GO_CALL)
        vec_last(&stack->frames)->call_sites |= call_site_bit(stack->next.return_to);
}

/* Any thread may have run in the lost trace, but for those that other CPUs were running. */
static void note_loss(struct threads *threads, uint32_t cpu) {
    for (const struct table_entry *entry = NULL; (entry = table_next(&threads->by_cpu, entry));) {
        struct call_stack *stack = entry->pointer;
        if (entry->first != cpu && stack != threads->latest &&
            stack->losses_seen == threads->losses)
            stack->losses_seen++;
    }
    threads->losses++;
}

static void take_gap(struct threads *threads, struct call_stack *stack, enum gap_cause cause) {
    if (cause == GAP_LOST || cause == GAP_DAMAGED)
        note_loss(threads, threads->latest_cpu);
    else if (cause == GAP_CONTRADICTION)
        call_stack_restart(stack, &trace_lost);
    else
        stack->next.after_gap = true;
}

static void take_event(void *owner, const struct dated_event *dated, uint32_t cpu, uint64_t time) {
    struct threads *threads = owner;
    const struct flow_event *event = &dated->event;
    if (event->kind == EVENT_EDGE || event->kind == EVENT_TIME || event->kind == EVENT_BIAS)
        return;
    struct call_stack *stack = stack_of(threads, dated, cpu);
    if (stack->losses_seen != threads->losses)
        call_stack_restart(stack, &trace_lost);
    stack->losses_seen = threads->losses;
    const struct block *block = event->block;
    if (event->kind == EVENT_RANGE && block->module->finding.image) {
        stack->who.time = max_u64(stack->who.time, time);
        run_block(stack, event);
    } else if (event->kind == EVENT_EXCEPTION) {
        follow_exception(stack, exception_name(event->detail), block->address + event->value);
    } else if (event->kind == EVENT_EXCEPTION_RETURN && stack->next.kind == GO_FROM_BARRIER) {
        stack->next.after_exception_return = true;
    } else if (event->kind == EVENT_UNREADABLE) {
        follow_to_unreadable(stack,
                             (struct destination){{block->module, block->address}, block->address});
    } else if (event->kind == EVENT_GAP) {
        take_gap(threads, stack, event->detail);
    }
}

/* Leaves the paths to the caller. */
static struct call_tracker track_calls(const struct replay *replay, struct writer *out) {
    struct threads threads = {{{&replay->context->modules}, .out = out, intern(TRACE_EVENT)}};
    replay_run(replay, take_event, &threads);
    vec_each (stack, &threads.stacks) {
        call_stack_keep(*stack, 0);
        vec_free(&(*stack)->frames);
    }
    vec_free(&threads.stacks);
    table_free_pointers(&threads.by_thread);
    table_free(&threads.by_cpu);
    layouts_free(&threads.tracker.layouts);
    return threads.tracker;
}

void calls_sum(const struct replay *replay, struct profile *out) {
    struct call_tracker tracker = track_calls(replay, NULL);
    if (tracker.instructions)
        profile_add(out, measure, tracker.event, MEASURE_TRACE, true, tracker.instructions,
                    tracker.instructions);
    paths_publish(&tracker.paths, &replay->context->modules, out);
    paths_free(&tracker.paths);
}

void calls_write(const struct replay *replay, struct writer *out) {
    struct call_tracker tracker = track_calls(replay, out);
    paths_free(&tracker.paths);
}
