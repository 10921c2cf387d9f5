#include "stages/decode/etm/flow/flow.h"

#include "pipeline/image/a64.h"
#include "stages/decode/etm/protocol/unit.h"

/* Bounds the memory that trace with no addresses needs. */
enum { MAX_PENDING_STEPS = 1 << 20 };

void flow_confirm(struct flow *flow) {
    if (flow->watch.is_armed && flow->pending.steps.count)
        watch_steps(&flow->watch, &flow->publisher, &flow->pending);
    pending_confirm(&flow->pending, &flow->publisher, flow->bias);
}

static void switch_thread(struct flow *flow, uint32_t tid) {
    const struct decode_context *context = flow->view.context;
    struct thread thread = tasks_thread_at(&context->tasks, tid, flow->view.place);
    bool is_chosen = decode_context_chooses(context, &thread);
    publisher_set_thread(&flow->publisher, thread, is_chosen);
    view_enter(&flow->view, thread.space);
    if (is_chosen && thread.space)
        tally_note_space(flow->publisher.tally, thread.space, flow->view.place);
}

void flow_start(struct flow *flow, uint32_t tid) {
    flow->view.variant = (unit_has_wfx_as_p0(flow->unit) ? VARIANT_WFX_IS_P0 : 0) |
                         (unit_has_return_stack(flow->unit) ? VARIANT_RETURN_STACK : 0) |
                         (flow->view.context->options->no_checks ? VARIANT_UNCHECKED : 0);
    flow->publisher.meter = (struct meter){unit_counts_cycles(flow->unit),
                                           .weight = flow->publisher.weight, .follows_gap = true};
    switch_thread(flow, tid);
}

void flow_free(struct flow *flow) {
    meter_free(&flow->publisher.meter);
    pending_free(&flow->pending);
}

static void add_edge(struct flow *flow, struct block *target) {
    if (flow->open_branch && !flow->open_branch->is_exception_return)
        pending_add_event(
            &flow->pending,
            (struct flow_event){EVENT_EDGE, .block = flow->open_branch, .target = target});
    flow->open_branch = NULL;
}

void flow_jump(struct flow *flow, uint64_t address) {
    struct resolved_address resolved = view_resolve(&flow->view, address);
    add_edge(flow, resolved.block);
    if (resolved.bias != flow->bias && flow->publisher.timeline)
        pending_add_event(&flow->pending, (struct flow_event){EVENT_BIAS, .value = resolved.bias});
    flow->block = resolved.block;
    flow->bias = resolved.bias;
}

/* Calls go unseen while the PC is unknown, so the returns that are stacked would be wrong. */
static void lose_pc(struct flow *flow, enum gap_cause cause) {
    flow->block = flow->open_branch = NULL;
    flow->returns.is_incomplete = true;
    if (flow_is_checked(flow))
        flow->returns.depth = 0;
    meter_stray(&flow->publisher);
    publisher_open_gap(&flow->publisher, cause);
}

static void contradict(struct flow *flow, struct block *block, enum contradiction contradiction) {
    uint64_t dropped = pending_drop(&flow->pending, &flow->publisher, flow->bias);
    flow->guess_failed |= flow->view.is_guessing;
    publisher_put(&flow->publisher,
                  (struct flow_event){EVENT_CONTRADICTION, contradiction, block, .value = dropped});
    lose_pc(flow, GAP_CONTRADICTION);
}

void flow_enter_absent_code(struct flow *flow) {
    flow_confirm(flow);
    watch_absence(&flow->watch, &flow->publisher, flow->block);
    publisher_put(&flow->publisher, (struct flow_event){EVENT_UNREADABLE, .block = flow->block});
    lose_pc(flow, GAP_UNREADABLE);
}

/* What ran up to the word is certain. Whether the word is a branch is not. */
static void stop_at_patchable_word(struct flow *flow) {
    if (flow->block->size)
        pending_add_step(&flow->pending, flow->block, false);
    flow_confirm(flow);
    publisher_put(&flow->publisher, (struct flow_event){EVENT_PATCHABLE, .block = flow->block});
    lose_pc(flow, GAP_CONTRADICTION);
}

/* Whether the flow can be at `address` without passing a branch. */
static bool reaches(const struct flow *flow, uint64_t address) {
    const struct block *block = flow->block;
    return address - flow->bias - block->address <= block_last(block) - block->address;
}

static void take_address(struct flow *flow, uint64_t address) {
    if (flow->block && flow->pending.steps.count && flow_is_checked(flow) &&
        !reaches(flow, address)) {
        if (flow->block->exit == EXIT_ABSENT)
            flow_enter_absent_code(flow);
        else
            contradict(flow, flow->block, CONTRADICTION_ADDRESS);
    }
    flow_jump(flow, address);
    flow_confirm(flow);
}

/* Call at each packet that shows that the unit did not restart at the last Trace Info. */
static void go_on(struct flow *flow) {
    if (flow->restart == RESTART_HOLDS_ADDRESS)
        take_address(flow, flow->held_address);
    flow->restart = RESTART_NONE;
}

bool flow_knows_pc(struct flow *flow) {
    go_on(flow);
    if (!flow->has_context)
        flow->block = flow->open_branch = NULL;
    if (flow->block)
        return true;
    if (!flow->open_branch) {
        meter_stray(&flow->publisher);
    } else if (flow->returns.depth) {
        flow_jump(flow, return_stack_pop(&flow->returns));
    } else if (!flow_is_checked(flow) ||
               (flow->returns.is_incomplete && flow->view.variant & VARIANT_RETURN_STACK)) {
        flow_confirm(flow);
        lose_pc(flow, GAP_UNREADABLE);
    } else {
        contradict(flow, flow->open_branch, CONTRADICTION_NO_TARGET);
    }
    return flow->block;
}

/* Goes on to an address of the same module, and links the blocks if that is all there is to do. */
static void move_within(struct flow *flow, struct block *block, bool taken, uint64_t address) {
    if (!module_is_near(block->module, block->address, address)) {
        flow_jump(flow, address + flow->bias);
        return;
    }
    flow->block = blocks_at(flow->view.blocks, (struct location){block->module, address, true},
                            flow->view.variant);
    if (block_takes_atom(block))
        block->next[taken] = flow->block;
}

static void take_branch(struct flow *flow, struct block *block) {
    if (block->is_call && flow->view.variant & VARIANT_RETURN_STACK)
        return_stack_push(&flow->returns, block_end(block) + flow->bias);
    if (block->exit == EXIT_NEAR) {
        move_within(flow, block, true, block->target);
        return;
    }
    flow->open_branch = block;
    flow->block = NULL;
    if (block->exit == EXIT_FAR)
        flow_jump(flow, block->target + flow->bias);
    else if (block->is_exception_return && flow->unit->protocol == PROTOCOL_ETE)
        pending_add_event(&flow->pending, (struct flow_event){EVENT_EXCEPTION_RETURN});
}

/* Some cores trace a branch to the very next instruction as not taken. */
static bool may_fall_through(const struct block *block) {
    return block->is_conditional || block->exit == EXIT_ONWARD ||
           (block->exit != EXIT_INDIRECT && block->target == block_end(block));
}

/* Walks on where one span of code runs into the next. */
static bool cross_spans(struct flow *flow, uint64_t limit) {
    while (flow->block->exit == EXIT_CUT && block_end(flow->block) + flow->bias < limit) {
        struct block *block = flow->block;
        pending_add_step(&flow->pending, block, false);
        move_within(flow, block, false, block_end(block));
    }
    if (flow->block->exit == EXIT_ABSENT)
        flow_enter_absent_code(flow);
    else if (flow->block->exit == EXIT_PATCHABLE &&
             limit - flow->bias - flow->block->address > flow->block->size)
        stop_at_patchable_word(flow);
    return flow->block;
}

/* False if the PC is not known, and so the atoms that follow are of no use. */
static bool take_atom(struct flow *flow, bool taken) {
    flow->unlinked_atoms++;
    if (!flow_knows_pc(flow) || !cross_spans(flow, UINT64_MAX))
        return false;
    struct block *block = flow->block;
    if (!block_takes_atom(block)) {
        contradict(flow, block, CONTRADICTION_DATA);
        return false;
    }
    if (!taken && !may_fall_through(block) && flow_is_checked(flow)) {
        contradict(flow, block, CONTRADICTION_NOT_TAKEN);
        return false;
    }
    pending_add_step(&flow->pending, block, taken);
    if (taken && block->exit != EXIT_ONWARD)
        take_branch(flow, block);
    else
        move_within(flow, block, taken, block_end(block));
    return true;
}

static unsigned follow_links(struct flow *flow, uint64_t atoms, unsigned count) {
    unsigned done = pending_follow_links(&flow->pending, &flow->block, atoms, count);
    if (!(flow->view.variant & VARIANT_RETURN_STACK))
        return done;
    for (size_t i = flow->pending.steps.count - done; i < flow->pending.steps.count; i++) {
        struct step step = flow->pending.steps.items[i];
        if (step.taken & step.block->is_call)
            return_stack_push(&flow->returns, block_end(step.block) + flow->bias);
    }
    return done;
}

void flow_atoms(struct flow *flow, uint64_t atoms, unsigned count) {
    go_on(flow);
    if (flow->pending.steps.count > MAX_PENDING_STEPS)
        flow_confirm(flow);
    for (unsigned done = 0; done < count; done++) {
        if (flow->block && flow->has_context)
            done += follow_links(flow, atoms >> done, count - done);
        if (done == count || !take_atom(flow, atoms >> done & 1))
            return;
    }
}

void flow_address(struct flow *flow, uint64_t address) {
    if (flow->restart == RESTART_AFTER_TRACE_INFO) {
        flow->restart = RESTART_HOLDS_ADDRESS;
        flow->held_address = address;
        return;
    }
    go_on(flow);
    take_address(flow, address);
}

static void take_thread(struct flow *flow, uint32_t tid) {
    if (tid == NO_ID || tid == flow->publisher.thread.tid)
        return;
    flow_confirm(flow);
    switch_thread(flow, tid);
    if (flow->block)
        flow_jump(flow, flow->block->address + flow->bias);
}

void flow_context(struct flow *flow, uint32_t tid) {
    go_on(flow);
    flow->has_context = flow->has_trace_info;
    take_thread(flow, owners_take_context(&flow->owners, tid));
    flow->watch.is_armed = true;
}

/* Counts the code from the PC up to where an exception came. */
static void run_until(struct flow *flow, uint64_t address) {
    if (address == flow->block->address + flow->bias || !cross_spans(flow, address))
        return;
    struct block *block = flow->block;
    uint64_t size = address - flow->bias - block->address;
    bool fits =
        flow_is_checked(flow)
            ? reaches(flow, address)
            : size <= min_u64(module_code_at(block->module, block->address).size, UINT32_MAX);
    if (fits && size >= A64_WIDTH) {
        struct block part = {.module = block->module,
                             .address = block->address,
                             .size = (uint32_t)size,
                             .exit = EXIT_CUT};
        pending_add_step(&flow->pending, blocks_like(flow->view.blocks, &part), false);
    } else if (!fits && flow_is_checked(flow)) {
        contradict(flow, block, CONTRADICTION_EXCEPTION);
    }
}

void flow_interrupt(struct flow *flow, unsigned type, uint64_t address) {
    flow_confirm(flow);
    publisher_resume(&flow->publisher);
    struct resolved_address resolved = view_resolve(&flow->view, address);
    watch_exception(&flow->watch, &flow->publisher, type, resolved.block, address,
                    resolved.block->module == flow->view.context->modules.unmapped);
    publisher_put(&flow->publisher, (struct flow_event){EVENT_EXCEPTION, type, resolved.block,
                                                        .value = resolved.bias});
    flow->block = flow->open_branch = NULL;
}

void flow_exception(struct flow *flow, unsigned type, uint64_t address, bool at_target) {
    go_on(flow);
    if (!flow->has_context)
        return;
    if (at_target)
        flow_address(flow, address);
    else if (flow_knows_pc(flow))
        run_until(flow, address);
    flow_interrupt(flow, type, address);
}

void flow_exception_return(struct flow *flow) {
    go_on(flow);
    if (flow->block && flow->pending.steps.count && flow_is_checked(flow) &&
        flow->block->exit != EXIT_ABSENT)
        contradict(flow, flow->block, CONTRADICTION_ADDRESS);
    flow_confirm(flow);
    publisher_put(&flow->publisher, (struct flow_event){EVENT_EXCEPTION_RETURN});
}

void flow_timestamp(struct flow *flow, uint64_t ticks) {
    const struct publisher *publisher = &flow->publisher;
    bool has_run =
        flow->pending.steps.count || !(publisher->is_in_gap || publisher->has_deferred_gap);
    if (flow_nanoseconds(flow, ticks, &flow->view.time))
        take_thread(flow, owners_take_time(&flow->owners, flow->view.time, publisher->thread.tid,
                                           has_run && publisher->weight));
    if (!flow->publisher.timeline)
        return;
    struct flow_event event = {EVENT_TIME, .value = ticks};
    /* What ran before a gap is older than any timestamp after it. */
    if (flow->publisher.has_deferred_gap && flow->publisher.timeline->ticks)
        timeline_settle(flow->publisher.timeline);
    pending_add_event(&flow->pending, event);
}

void flow_cycles(struct flow *flow, uint64_t cycles) {
    if (flow->pending.steps.count && flow->publisher.meter.is_on)
        pending_add_event(&flow->pending, (struct flow_event){EVENT_CYCLES, .value = cycles});
    else
        meter_count(&flow->publisher, cycles);
}

void flow_set_threshold(struct flow *flow, uint32_t threshold) {
    struct publisher *publisher = &flow->publisher;
    publisher->meter.threshold = threshold;
    if (publisher->meter.is_on)
        table_at(&publisher->tally->thresholds, threshold, 0)->number += publisher->weight;
}

void flow_trace_info(struct flow *flow) {
    /* An address that is still held was that of a unit which started and traced nothing. */
    flow->restart = RESTART_AFTER_TRACE_INFO;
    if (!flow->has_trace_info)
        flow->block = NULL;
    flow->has_trace_info = true;
    return_stack_empty(&flow->returns);
}

void flow_lose_synchronization(struct flow *flow) {
    flow->has_trace_info = false;
}

void flow_end(struct flow *flow) {
    flow_confirm(flow);
    meter_gap(&flow->publisher);
    flow->restart = RESTART_NONE;
    flow->block = flow->open_branch = NULL;
    return_stack_empty(&flow->returns);
}

void flow_gap(struct flow *flow, enum gap_cause cause) {
    if (cause == GAP_DAMAGED)
        pending_drop(&flow->pending, &flow->publisher, flow->bias);
    flow_end(flow);
    watch_gap(&flow->watch, cause);
    if (cause != GAP_TRACE_ON) {
        flow->has_context = false;
        publisher_put_gap(&flow->publisher, cause);
    } else {
        publisher_defer_gap(&flow->publisher, cause);
    }
}

void flow_run_block(struct flow *flow, struct block *block, bool taken) {
    pending_add_step(&flow->pending, block, taken);
    flow->block = NULL;
    if (taken && (block->exit == EXIT_FAR || block->exit == EXIT_INDIRECT))
        flow->open_branch = block;
    if (taken && block->is_exception_return && flow->unit->protocol == PROTOCOL_ETE)
        pending_add_event(&flow->pending, (struct flow_event){EVENT_EXCEPTION_RETURN});
    flow_confirm(flow);
}
