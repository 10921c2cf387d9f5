#include "stages/decode/etm/flow/watch.h"

#include "pipeline/image/a64.h"
#include "stages/decode/etm/flow/flow.h"
#include "stages/decode/etm/protocol/exceptions.h"

bool watch_is_fault(unsigned type) {
    return type == EXCEPTION_TRAP || type == EXCEPTION_INSTRUCTION_DEBUG ||
           type == EXCEPTION_ALIGNMENT || type == EXCEPTION_INSTRUCTION_FAULT ||
           type == EXCEPTION_DATA_FAULT;
}

/* NULL where the flow counts nothing. */
static struct watched *watched_by(const struct flow *flow) {
    const struct publisher *publisher = &flow->publisher;
    return publisher->weight && publisher->is_chosen ? &publisher->tally->watched : NULL;
}

static void arrive(struct flow *flow, const struct block *block, bool is_kernel) {
    struct watch *watch = &flow->watch;
    struct watched *watched = watched_by(flow);
    if (watched) {
        table_at(&watched->threads, flow->publisher.thread.tid, 0);
        if (watch->is_after_loss ||
            (flow->publisher.has_deferred_gap && flow->publisher.deferred_cause == GAP_LOST))
            table_at(&watched->losses, flow->publisher.thread.tid, 0);
        /* The kernel may do the work of a trapped instruction, and go on after it. */
        bool skips = watch->is_trapped && block->address == watch->trap + A64_WIDTH;
        if (watch->is_away && !is_kernel)
            table_at(&watched->balances, flow->publisher.thread.tid,
                     skips ? watch->trap : block->address)
                ->number -= flow->publisher.weight;
    }
    watch->is_trapped &= is_kernel;
    watch->is_away = is_kernel;
    watch->is_armed = watch->is_after_loss = false;
}

void watch_steps(struct flow *flow) {
    const struct block *first = flow->pending.steps.items->block;
    arrive(flow, first, first->module->is_kernel);
    flow->watch.is_armed = vec_last(&flow->pending.steps)->block->is_exception_return;
}

void watch_absence(struct flow *flow, const struct block *block) {
    if (flow->watch.is_armed)
        arrive(flow, block, block->module->is_kernel || address_half(block->address));
}

void watch_exception(struct flow *flow, unsigned type, const struct block *block,
                     uint64_t address) {
    struct watch *watch = &flow->watch;
    /* User code that branches to the kernel's half is no kernel code. */
    bool is_kernel = address_half(address) && (watch->is_away || block->module->is_kernel);
    if (watch->is_armed)
        arrive(flow, block, is_kernel);
    watch->is_armed = watch->is_away = true;
    struct watched *watched = watched_by(flow);
    if (is_kernel)
        return;
    watch->is_trapped = type == EXCEPTION_TRAP || type == EXCEPTION_INSTRUCTION_DEBUG;
    watch->trap = block->address;
    if (!watched)
        return;
    table_at(&watched->balances, flow->publisher.thread.tid, block->address)->number +=
        flow->publisher.weight;
    if (watch_is_fault(type))
        table_at(&watched->faults, flow->publisher.thread.tid, block->address)->number |=
            block->module == flow->view.context->modules.unmapped;
}

void watch_gap(struct flow *flow, enum gap_cause cause) {
    flow->watch.is_armed = true;
    flow->watch.is_away = cause == GAP_TRACE_ON;
    flow->watch.is_after_loss |= cause != GAP_TRACE_ON;
}

void watched_free(struct watched *watched) {
    table_free(&watched->balances);
    table_free(&watched->faults);
    table_free(&watched->losses);
    table_free(&watched->threads);
}
