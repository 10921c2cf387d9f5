#include "stages/decode/etm/flow/watch.h"

#include "pipeline/image/a64.h"
#include "stages/decode/etm/flow/view.h"
#include "stages/decode/etm/protocol/exceptions.h"

/* NULL where the flow counts nothing. */
static struct watched *watched_by(const struct publisher *publisher) {
    return publisher->weight && publisher->is_chosen ? &publisher->tally->watched : NULL;
}

static void arrive(struct watch *watch, const struct publisher *publisher,
                   const struct block *block, bool is_kernel) {
    struct watched *watched = watched_by(publisher);
    if (watched) {
        table_at(&watched->threads, publisher->thread.tid, 0);
        if (watch->is_after_loss ||
            (publisher->has_deferred_gap && publisher->deferred_cause == GAP_LOST))
            table_at(&watched->losses, publisher->thread.tid, 0);
        /* The kernel may do the work of a trapped instruction, and go on after it. */
        bool skips = watch->is_trapped && block->address == watch->trap + A64_WIDTH;
        if (watch->is_away && !is_kernel)
            table_at(&watched->balances, publisher->thread.tid,
                     skips ? watch->trap : block->address)
                ->number -= publisher->weight;
    }
    watch->is_trapped &= is_kernel;
    watch->is_away = is_kernel;
    watch->is_armed = watch->is_after_loss = false;
}

void watch_steps(struct watch *watch, const struct publisher *publisher,
                 const struct pending *pending) {
    const struct block *first = pending->steps.items->block;
    arrive(watch, publisher, first, first->module->is_kernel);
    watch->is_armed = vec_last(&pending->steps)->block->is_exception_return;
}

void watch_absence(struct watch *watch, const struct publisher *publisher,
                   const struct block *block) {
    if (watch->is_armed)
        arrive(watch, publisher, block, block->module->is_kernel || address_half(block->address));
}

void watch_exception(struct watch *watch, const struct publisher *publisher, unsigned type,
                     const struct block *block, uint64_t address, bool is_unmapped) {
    /* User code that branches to the kernel's half is no kernel code. */
    bool is_kernel = address_half(address) && (watch->is_away || block->module->is_kernel);
    if (watch->is_armed)
        arrive(watch, publisher, block, is_kernel);
    watch->is_armed = watch->is_away = true;
    struct watched *watched = watched_by(publisher);
    if (is_kernel)
        return;
    watch->is_trapped = type == EXCEPTION_TRAP || type == EXCEPTION_INSTRUCTION_DEBUG;
    watch->trap = block->address;
    if (!watched)
        return;
    table_at(&watched->balances, publisher->thread.tid, block->address)->number +=
        publisher->weight;
    if (exception_is_fault(type))
        table_at(&watched->faults, publisher->thread.tid, block->address)->number |= is_unmapped;
}

void watch_gap(struct watch *watch, enum gap_cause cause) {
    watch->is_armed = true;
    watch->is_away = cause == GAP_TRACE_ON;
    watch->is_after_loss |= cause != GAP_TRACE_ON;
}
