#include "stages/decode/etm/runs.h"

static void flush(struct run *run, struct tally *tally) {
    if (!run->count)
        return;
    struct block *block = run->first;
    for (uint64_t atoms = run->atoms; atoms > 3; atoms >>= 1) {
        block->count[atoms & 1] += run->count;
        block = block->next[atoms & 1];
    }
    block->count[1] += run->count;
    tally_add(tally, &(struct flow_event){EVENT_EDGE, .block = block, .target = run->landing},
              run->count);
    run->count = 0;
}

void runs_walk(struct runs *runs, struct flow *flow, uint64_t atoms, unsigned count,
               uint64_t address) {
    struct block *first = count && runs_apply_to(flow) ? flow->block : NULL;
    unsigned linked = first ? flow_follow_links(flow, atoms, count) : 0;
    flow_atoms(flow, atoms >> linked, count - linked);
    bool is_plain = first && linked + 1 == count && flow->steps.count == count && flow->source &&
                    !flow->source->is_exception_return;
    flow_address(flow, address);
    if (!is_plain)
        return;
    struct run walked = {first, flow->block, atoms | 1ULL << count};
    struct run *slot = runs_slot(runs, first, walked.atoms, walked.landing);
    flush(slot, flow->tally);
    *slot = walked;
}

void runs_flush(struct runs *runs, struct tally *tally) {
    for (size_t i = 0; i < COUNT_OF(runs->recent); i++)
        flush(&runs->recent[i], tally);
}
