#include "stages/decode/calltree/tracker.h"

#include "pipeline/base/intern.h"
#include "stages/decode/calltree/follow.h"

struct threads {
    struct call_tracker *tracker;
    VEC(struct call_stack *) stacks; /* in the order that they first ran */
    struct table by_thread;          /* owns them; idle and unknown threads have one for each CPU */
    struct table by_cpu;             /* the one that ran there last */
    struct call_stack *latest; /* of the last event; the next two are valid unless it is NULL */
    uint32_t latest_cpu;
    const char *latest_comm;
    uint64_t losses;
    const struct cut *latest_loss;
};

static struct call_stack *stack_of(struct threads *threads, const struct dated_event *dated,
                                   uint32_t cpu) {
    struct call_stack *stack = threads->latest;
    if (stack && stack->tid == dated->tid && threads->latest_cpu == cpu &&
        threads->latest_comm == dated->comm)
        return stack;
    uint32_t own_cpu = replay_own_cpu(dated->tid, cpu);
    struct table_entry *entry = table_at(&threads->by_thread, dated->tid, own_cpu);
    if (!entry->pointer) {
        entry->pointer =
            memory_copy(&(struct call_stack){threads->tracker, own_cpu, dated->pid, dated->tid,
                                             .losses_seen = threads->losses},
                        sizeof *stack);
        vec_push(&threads->stacks, entry->pointer);
    }
    struct table_entry *running = table_at(&threads->by_cpu, cpu, 0);
    stack = threads->latest = entry->pointer;
    /* A CPU's trace starts with no gap, though the thread may have run elsewhere. */
    stack->next.after_gap |= !running->pointer;
    running->pointer = stack;
    threads->latest_cpu = cpu;
    threads->latest_comm = dated->comm;
    const char *comm = dated->comm && *dated->comm ? dated->comm : intern("[unknown thread]");
    if (stack->comm != comm)
        call_stack_rename(stack, comm);
    return stack;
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

static void run_block(struct call_stack *stack, const struct dated_event *dated) {
    const struct flow_event *event = &dated->event;
    const struct block *block = event->block;
    struct call_tracker *tracker = stack->tracker;
    follow_to_code(stack, (struct destination){{block->module, block->address, true},
                                               block->address + event->value});
    if (!stack->has_sums)
        call_stack_settle(stack);
    if (tracker->observer->run)
        tracker->observer->run(stack, dated);
    uint64_t count = block_instructions(block);
    struct path_sums *sums = &tracker->paths.sums.items[stack->sums];
    sums->samples += count;
    sums->period += count;
    tracker->instructions += count;
    stack->now.blocks = ++tracker->blocks;
    stack->now.instructions += count;
    stack->now.millicycles += event->millicycles;
    stack->now.ticks = max_u64(stack->now.ticks, dated->ended);
    stack->next = transfer_from(block, event->detail, event->value);
    struct open_frame *frame = vec_last(&stack->frames);
    frame->last = block;
    if (stack->next.kind == GO_CALL)
        frame->call_sites |= call_site_bit(stack->next.return_to);
}

/* Any thread may have run in the missing trace, but for those that other CPUs were running. */
static void note_loss(struct threads *threads, const struct cut *cut) {
    for (const struct table_entry *entry = NULL; (entry = table_next(&threads->by_cpu, entry));) {
        struct call_stack *stack = entry->pointer;
        if (entry->first != threads->latest_cpu && stack != threads->latest &&
            stack->losses_seen == threads->losses)
            stack->losses_seen++;
    }
    threads->losses++;
    threads->latest_loss = cut;
}

static void take_gap(struct threads *threads, struct call_stack *stack, enum gap_cause cause) {
    if (cause == GAP_LOST || cause == GAP_DAMAGED) {
        note_loss(threads, &trace_lost);
        stack->is_cut = true;
    } else if (cause == GAP_CONTRADICTION) {
        call_stack_restart(stack, &trace_lost);
    } else {
        stack->next.after_gap = true;
    }
}

/* A count after a gap may be of code that was not traced, so it is nobody's. */
static void take_cycles(struct call_stack *stack, const struct flow_event *event) {
    if (event->detail == CYCLES_UNPLACED)
        stack->now.millicycles += event->value * CYCLE_PARTS;
    stack->now.unknown_counts += event->detail == CYCLES_UNKNOWN;
}

static void take_step(struct threads *threads, struct call_stack *stack,
                      const struct dated_event *dated) {
    const struct flow_event *event = &dated->event;
    if (stack->losses_seen != threads->losses)
        call_stack_restart(stack, threads->latest_loss);
    stack->losses_seen = threads->losses;
    stack->is_cut = false;
    stack->now.ticks = max_u64(stack->now.ticks, dated->began);
    stack->now.blocks = threads->tracker->blocks;
    const struct block *block = event->block;
    if (tracker_takes(event))
        run_block(stack, dated);
    else if (event->kind == EVENT_EXCEPTION)
        follow_exception(stack, event);
    else if (event->kind == EVENT_EXCEPTION_RETURN && stack->next.kind == GO_FROM_BARRIER)
        stack->next.after_exception_return = true;
    else if (event->kind == EVENT_UNREADABLE)
        follow_to_unreadable(stack,
                             (struct destination){{block->module, block->address}, block->address});
}

static bool take_event(void *owner, const struct dated_event *dated,
                       const struct replay_source *source) {
    struct threads *threads = owner;
    const struct flow_event *event = &dated->event;
    struct call_stack *stack = stack_of(threads, dated, source->cpu);
    if (source->follows_skip)
        note_loss(threads, follow_unseen_callers(threads->tracker));
    if (event->kind == EVENT_GAP) {
        take_gap(threads, stack, event->detail);
    } else if (event->kind == EVENT_CYCLES) {
        take_cycles(stack, event);
    } else if (event->kind != EVENT_EDGE) {
        stack->source = *source;
        take_step(threads, stack, dated);
    }
    return true;
}

void tracker_run(struct call_tracker *tracker, const struct replay *replay,
                 const struct call_observer *observer, void *owner) {
    *tracker = (struct call_tracker){{&replay->context->modules},
                                     .context = replay->context,
                                     observer,
                                     owner,
                                     intern(TRACE_EVENT)};
    struct threads threads = {tracker};
    replay_run(replay, take_event, &threads);
    vec_each (stack, &threads.stacks) {
        if (observer->end)
            observer->end(*stack);
        call_stack_restart(*stack, NULL);
        vec_free(&(*stack)->frames);
        free((*stack)->note);
    }
    vec_free(&threads.stacks);
    table_free_pointers(&threads.by_thread);
    table_free(&threads.by_cpu);
}

void tracker_free(struct call_tracker *tracker) {
    layouts_free(&tracker->layouts);
    landmarks_free(&tracker->landmarks);
    paths_free(&tracker->paths);
}
