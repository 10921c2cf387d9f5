#include "stages/decode/etm/flow/flow.h"

#include "pipeline/image/a64.h"
#include "stages/decode/etm/flow/pending.h"
#include "stages/decode/etm/protocol/unit.h"

/* Bounds the memory that trace with no addresses needs. */
enum { MAX_PENDING_STEPS = 1 << 20 };

static bool is_checked(const struct flow *flow) {
    return !(flow->view.variant & VARIANT_UNCHECKED);
}

static void become(struct flow *flow, uint32_t tid) {
    const struct decode_context *context = flow->view.context;
    flow->thread = tasks_thread_at(&context->tasks, tid, flow->view.place);
    flow->is_chosen = decode_context_chooses(context, &flow->thread);
    view_enter(&flow->view, flow->thread.space);
    if (flow->is_chosen && flow->thread.space)
        tally_note_space(flow->tally, flow->thread.space, flow->view.place);
}

void flow_start(struct flow *flow, uint32_t tid) {
    flow->view.variant = (unit_traces_waits(flow->unit) ? VARIANT_WAITS_BRANCH : 0) |
                         (unit_has_return_stack(flow->unit) ? VARIANT_RETURN_STACK : 0) |
                         (flow->view.context->options->no_checks ? VARIANT_UNCHECKED : 0);
    become(flow, tid);
}

void flow_free(struct flow *flow) {
    vec_free(&flow->steps);
    vec_free(&flow->marks);
}

static void add_edge(struct flow *flow, struct block *target) {
    if (flow->source && !flow->source->is_exception_return)
        pending_add_mark(flow,
                         (struct flow_event){EVENT_EDGE, .block = flow->source, .target = target});
    flow->source = NULL;
}

void flow_jump(struct flow *flow, uint64_t address) {
    struct landing landing = view_land(&flow->view, address);
    add_edge(flow, landing.block);
    if (landing.bias != flow->bias && flow->timeline)
        pending_add_mark(flow, (struct flow_event){EVENT_BIAS, .value = landing.bias});
    flow->block = landing.block;
    flow->bias = landing.bias;
}

/* Calls go unseen while the place is unknown, so the returns that are stacked would be wrong. */
static void lose_place(struct flow *flow, enum gap_cause cause) {
    flow->block = flow->source = NULL;
    flow->returns_are_incomplete = true;
    if (is_checked(flow))
        flow->return_depth = 0;
    pending_publish_gap(flow, cause);
}

static void contradict(struct flow *flow, struct block *block, enum contradiction contradiction) {
    uint64_t dropped = pending_drop(flow);
    flow->guess_failed |= flow->view.is_guessing;
    pending_publish(
        flow, (struct flow_event){EVENT_CONTRADICTION, contradiction, block, .value = dropped});
    lose_place(flow, GAP_CONTRADICTION);
}

static void enter_absent_code(struct flow *flow) {
    pending_confirm(flow);
    pending_publish(flow, (struct flow_event){EVENT_UNREADABLE, .block = flow->block});
    lose_place(flow, GAP_UNREADABLE);
}

/* What ran up to the word is certain. Whether the word is a branch is not. */
static void stop_at_doubt(struct flow *flow) {
    if (flow->block->size)
        pending_add_step(flow, flow->block, false);
    pending_confirm(flow);
    pending_publish(flow, (struct flow_event){EVENT_PATCHABLE, .block = flow->block});
    lose_place(flow, GAP_CONTRADICTION);
}

bool flow_is_placed(struct flow *flow) {
    if (!flow->has_context)
        flow->block = flow->source = NULL;
    if (flow->block || !flow->source)
        return flow->block;
    if (flow->return_depth) {
        flow->return_depth--;
        flow_jump(flow, flow->returns[--flow->return_top % RETURN_STACK_SIZE]);
    } else if (!is_checked(flow) ||
               (flow->returns_are_incomplete && flow->view.variant & VARIANT_RETURN_STACK)) {
        pending_confirm(flow);
        lose_place(flow, GAP_UNREADABLE);
    } else {
        contradict(flow, flow->source, CONTRADICTION_NO_TARGET);
    }
    return flow->block;
}

/* Goes on to an address of the same module, and links the blocks if that is all there is to do. */
static void move_within(struct flow *flow, struct block *block, bool taken, uint64_t address) {
    if (!module_code_at(block->module, address).size) {
        flow_jump(flow, address + flow->bias);
        return;
    }
    flow->block = blocks_at(flow->view.blocks, (struct location){block->module, address, true},
                            flow->view.variant);
    if (block_takes_atom(block) &&
        !(taken && block->is_call && flow->view.variant & VARIANT_RETURN_STACK))
        block->next[taken] = flow->block;
}

static void take_branch(struct flow *flow, struct block *block) {
    if (block->is_call && flow->view.variant & VARIANT_RETURN_STACK) {
        flow->returns[flow->return_top++ % RETURN_STACK_SIZE] = block_end(block) + flow->bias;
        flow->return_depth += flow->return_depth < RETURN_STACK_SIZE;
    }
    if (block->exit == EXIT_NEAR) {
        move_within(flow, block, true, block->target);
        return;
    }
    flow->source = block;
    flow->block = NULL;
    if (block->exit == EXIT_FAR)
        flow_jump(flow, block->target + flow->bias);
    else if (block->is_exception_return && flow->unit->protocol == PROTOCOL_ETE)
        pending_add_mark(flow, (struct flow_event){EVENT_EXCEPTION_RETURN});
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
        pending_add_step(flow, block, false);
        move_within(flow, block, false, block_end(block));
    }
    if (flow->block->exit == EXIT_ABSENT)
        enter_absent_code(flow);
    else if (flow->block->exit == EXIT_DOUBT &&
             limit - flow->bias - flow->block->address > flow->block->size)
        stop_at_doubt(flow);
    return flow->block;
}

/* False if the place is not known, and so the atoms that follow are of no use. */
static bool take_atom(struct flow *flow, bool taken) {
    flow->unlinked_atoms++;
    if (!flow_is_placed(flow) || !cross_spans(flow, UINT64_MAX))
        return false;
    struct block *block = flow->block;
    if (!block_takes_atom(block)) {
        contradict(flow, block, CONTRADICTION_DATA);
        return false;
    }
    if (!taken && !may_fall_through(block) && is_checked(flow)) {
        contradict(flow, block, CONTRADICTION_NOT_TAKEN);
        return false;
    }
    pending_add_step(flow, block, taken);
    if (taken && block->exit != EXIT_ONWARD)
        take_branch(flow, block);
    else
        move_within(flow, block, taken, block_end(block));
    return true;
}

/* Takes atoms for as long as blocks are linked, and returns how many. */
static unsigned follow_links(struct flow *flow, uint64_t atoms, unsigned count) {
    vec_reserve(&flow->steps, flow->steps.count + count);
    struct step *steps = flow->steps.items + flow->steps.count;
    struct block *block = flow->block;
    unsigned done = 0;
    for (; done < count && block->next[atoms & 1]; done++, atoms >>= 1) {
        steps[done] = (struct step){block, atoms & 1};
        block = block->next[atoms & 1];
    }
    flow->block = block;
    flow->steps.count += done;
    return done;
}

void flow_atoms(struct flow *flow, uint64_t atoms, unsigned count) {
    if (flow->steps.count > MAX_PENDING_STEPS)
        pending_confirm(flow);
    for (unsigned done = 0; done < count; done++) {
        if (flow->block && flow->has_context)
            done += follow_links(flow, atoms >> done, count - done);
        if (done == count || !take_atom(flow, atoms >> done & 1))
            return;
    }
}

/* Whether the flow can be at `address` without passing a branch. */
static bool reaches(const struct flow *flow, uint64_t address) {
    const struct block *block = flow->block;
    return address - flow->bias - block->address <= block_last(block) - block->address;
}

void flow_address(struct flow *flow, uint64_t address) {
    if (flow->block && flow->steps.count && is_checked(flow) && !reaches(flow, address)) {
        if (flow->block->exit == EXIT_ABSENT)
            enter_absent_code(flow);
        else
            contradict(flow, flow->block, CONTRADICTION_ADDRESS);
    }
    flow_jump(flow, address);
    pending_confirm(flow);
}

void flow_context(struct flow *flow, uint32_t tid) {
    flow->has_context = flow->has_info;
    if (tid == NO_ID || tid == flow->thread.tid)
        return;
    pending_confirm(flow);
    become(flow, tid);
    if (flow->block)
        flow_jump(flow, flow->block->address + flow->bias);
}

/* Counts the code from the current place up to where an exception came. */
static void run_until(struct flow *flow, uint64_t address) {
    if (address == flow->block->address + flow->bias || !cross_spans(flow, address))
        return;
    struct block *block = flow->block;
    uint64_t size = address - flow->bias - block->address;
    bool fits =
        is_checked(flow)
            ? reaches(flow, address)
            : size <= min_u64(module_code_at(block->module, block->address).size, UINT32_MAX);
    if (fits && size >= A64_WIDTH) {
        struct block part = {.module = block->module,
                             .address = block->address,
                             .size = (uint32_t)size,
                             .exit = EXIT_CUT};
        pending_add_step(flow, blocks_like(flow->view.blocks, &part), false);
    } else if (!fits && is_checked(flow)) {
        contradict(flow, block, CONTRADICTION_EXCEPTION);
    }
}

void flow_given_exception(struct flow *flow, unsigned type, uint64_t address) {
    pending_confirm(flow);
    pending_resume(flow);
    struct landing landing = view_land(&flow->view, address);
    pending_publish(
        flow, (struct flow_event){EVENT_EXCEPTION, type, landing.block, .value = landing.bias});
    flow->block = flow->source = NULL;
}

void flow_exception(struct flow *flow, unsigned type, uint64_t address, bool at_target) {
    if (!flow->has_context)
        return;
    if (at_target)
        flow_address(flow, address);
    else if (flow_is_placed(flow))
        run_until(flow, address);
    flow_given_exception(flow, type, address);
}

void flow_exception_return(struct flow *flow) {
    if (flow->block && flow->steps.count && is_checked(flow) && flow->block->exit != EXIT_ABSENT)
        contradict(flow, flow->block, CONTRADICTION_ADDRESS);
    pending_confirm(flow);
    pending_publish(flow, (struct flow_event){EVENT_EXCEPTION_RETURN});
}

void flow_timestamp(struct flow *flow, uint64_t ticks) {
    if (flow->unit->on_perf_clock && flow->view.context->clock.multiplier && ticks)
        flow->view.time = decode_context_nanoseconds(flow->view.context, ticks);
    if (!flow->timeline)
        return;
    struct flow_event event = {EVENT_TIME, .value = ticks};
    /* What ran before a gap is older than any timestamp after it. */
    if (flow->gap_is_owed && flow->timeline->ticks)
        timeline_settle(flow->timeline);
    pending_add_mark(flow, event);
}

static void empty_return_stack(struct flow *flow) {
    flow->return_depth = 0;
    flow->returns_are_incomplete = false;
}

void flow_synchronize(struct flow *flow) {
    if (!flow->has_info)
        flow->block = NULL;
    flow->has_info = true;
    empty_return_stack(flow);
}

void flow_end(struct flow *flow) {
    pending_confirm(flow);
    flow->block = flow->source = NULL;
    empty_return_stack(flow);
}

void flow_gap(struct flow *flow, enum gap_cause cause) {
    if (cause == GAP_DAMAGED)
        pending_drop(flow);
    flow_end(flow);
    if (cause != GAP_TRACE_ON) {
        flow->has_context = false;
        flow->is_in_gap = false;
        pending_publish_gap(flow, cause);
    } else if (!flow->gap_is_owed) {
        flow->gap_is_owed = true;
        flow->owed_cause = cause;
    }
}

void flow_given_range(struct flow *flow, uint64_t start, struct block model, bool taken) {
    flow_jump(flow, start);
    struct block *block = flow->block;
    bool passes_branch = model.set == SET_A64 && model.exit != EXIT_CUT &&
                         block->exit < EXIT_ONWARD && block->size < model.size;
    flow_count(flow, FIGURE_OPENCSD_FAULTS, passes_branch);
    if (model.set != SET_A64 || model.exit == EXIT_CUT || block->size != model.size ||
        !block_takes_atom(block)) {
        model.module = block->module;
        model.address = block->address;
        block = blocks_like(flow->view.blocks, &model);
    }
    taken &= block_takes_atom(block);
    pending_add_step(flow, block, taken);
    flow->block = NULL;
    if (taken && (block->exit == EXIT_FAR || block->exit == EXIT_INDIRECT))
        flow->source = block;
    if (taken && block->is_exception_return && flow->unit->protocol == PROTOCOL_ETE)
        pending_add_mark(flow, (struct flow_event){EVENT_EXCEPTION_RETURN});
    pending_confirm(flow);
}

void flow_given_unreadable(struct flow *flow, uint64_t address) {
    flow_jump(flow, address);
    enter_absent_code(flow);
}
