#include "stages/decode/etm/suspects.h"

#include "stages/decode/etm/demux/demux.h"

struct table suspects_find(struct etm_worker *const *workers, size_t count,
                           const struct exits *exits, const struct tasks *tasks) {
    struct table suspects = {0}, faults = {0};
    for (size_t i = 0; i < count; i++)
        for (const struct table_entry *fault = NULL;
             (fault = table_next(&workers[i]->tally.watched.faults, fault));)
            if (fault->number || exits_ending(exits, tasks, (uint32_t)fault->first))
                table_at(&faults, fault->first, fault->second);
    for (size_t i = 0; faults.count && i < count; i++)
        for (const struct table_entry *balance = NULL;
             (balance = table_next(&workers[i]->tally.watched.balances, balance));) {
            struct table_entry *fault = table_find(&faults, balance->first, balance->second);
            if (fault)
                fault->number += balance->number;
        }
    for (const struct table_entry *fault = NULL; (fault = table_next(&faults, fault));)
        if ((int64_t)fault->number > 0)
            table_at(&suspects, fault->first, 0);
    table_free(&faults);
    return suspects;
}

bool suspects_follow_losses(const struct table *suspects, const struct etm_worker *worker) {
    const struct table *losses = &worker->tally.watched.losses;
    if (losses->count < suspects->count)
        return false;
    for (const struct table_entry *suspect = NULL; (suspect = table_next(suspects, suspect));)
        if (!table_find(losses, suspect->first, 0))
            return false;
    return true;
}

bool suspects_any_block(const struct etm_worker *worker,
                        bool (*test)(void *owner, const struct block *block), void *owner) {
    for (size_t i = 0; i < worker->tally.blocks.count; i++) {
        const struct block *block = blocks_get(&worker->tally.blocks, i);
        if (block->count[0] + block->count[1] && test(owner, block))
            return true;
    }
    return false;
}
