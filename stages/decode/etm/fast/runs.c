#include "stages/decode/etm/fast/runs.h"

#include "stages/decode/etm/protocol/packets.h"

/* A longer run is walked each time. */
enum { MAX_STRIDES = 512 };

static uint32_t atoms_of(uint64_t packets) {
    return packet_atoms[(uint8_t)packets - HEADER_FIRST_ATOMS];
}

static void flush(struct run *run, struct tally *tally) {
    if (!run->count)
        return;
    struct block *block = run->first, *last = NULL;
    for (uint64_t packets = run->packets; packets; packets >>= 8) {
        uint32_t atoms = atoms_of(packets) >> ATOM_COUNT_BITS;
        for (unsigned left = (uint8_t)atoms_of(packets); left && block; left--, atoms >>= 1) {
            last = block;
            block->count[atoms & 1] += run->count;
            block = block->next[atoms & 1];
        }
    }
    /* Only an ending leaves the links, by its last branch. */
    if (!block)
        tally_add(tally, &(struct flow_event){EVENT_EDGE, .block = last, .target = run->next},
                  run->count);
    run->count = 0;
}

static void remember(struct run set[RUN_WAYS], struct run run, struct tally *tally) {
    for (size_t way = 0; way < RUN_WAYS; way++)
        if (set[way].packets == run.packets && set[way].first == run.first &&
            set[way].next == run.next)
            return;
    /* The commoner run goes first, where it is found sooner. */
    bool keeps_second = set[1].count > set[0].count;
    flush(&set[!keeps_second], tally);
    if (keeps_second)
        set[0] = set[1];
    set[set[0].first != NULL] = run;
}

uint64_t runs_walk(struct flow *flow, uint64_t packets) {
    uint64_t unlinked = flow->unlinked_atoms, steps = flow->pending.steps.count;
    while (packets) {
        uint64_t atoms = 0;
        unsigned count = 0;
        for (; packets && count < 64 - MAX_PACKET_ATOMS; packets >>= 8) {
            atoms |= (uint64_t)(atoms_of(packets) >> ATOM_COUNT_BITS) << count;
            count += (uint8_t)atoms_of(packets);
        }
        flow_atoms(flow, atoms, count);
        steps += count;
    }
    return flow->pending.steps.count == steps ? flow->unlinked_atoms - unlinked : UINT64_MAX;
}

/* Whether nothing but counting is left to do for a run that is remembered. */
static bool may_recall(const struct flow *flow) {
    return flow->block && !flow->pending.steps.count && flow_only_counts(flow);
}

static struct run *runs_set(struct runs *runs, uint64_t from, uint64_t packets, uint64_t to) {
    return runs->endings[runs_set_number(from, packets, to)];
}

/* A user tag stands for the kernel's maps too, so it serves a run that crosses the halves. */
static uint64_t tag_between(const struct flow *flow, uint64_t from, uint64_t to) {
    return flow->view.tags[address_half(from & to)];
}

static void walk_and_remember(struct runs *runs, struct flow *flow,
                              const struct traced_run *traced) {
    bool may_remember = may_recall(flow);
    for (const uint8_t *at = traced->strides; at < traced->ending; at += STRIDE_SIZE) {
        struct run stride = {load_u64(at), .first = flow->block};
        bool is_plain = runs_walk(flow, stride.packets) == 0;
        stride.next = flow->block;
        if (may_remember && is_plain)
            remember(runs_strides(runs, stride.packets), stride, flow->publisher.tally);
    }
    struct block *first = flow->block;
    uint64_t from = first ? first->address + flow->bias : 0, to = traced->to;
    bool is_plain = runs_walk(flow, traced->packets) == 1 && first && flow->open_branch &&
                    !flow->open_branch->is_exception_return && !flow->view.is_guessing;
    flow_address(flow, to);
    if (may_remember && is_plain && !flow->view.is_guessing)
        remember(runs_set(runs, from, traced->packets, to),
                 (struct run){traced->packets, 0, first, flow->block, from, to,
                              tag_between(flow, from, to), flow->bias},
                 flow->publisher.tally);
}

/* Finds an ending by its blocks, whatever view it was last seen in. NULL if there is none. */
static struct run *find_ending(struct runs *runs, struct flow *flow, const struct block *first,
                               const struct traced_run *traced) {
    uint64_t from = first->address + flow->bias, to = traced->to;
    struct run *set = runs_set(runs, from, traced->packets, to);
    for (struct run *run = set; run < set + RUN_WAYS; run++) {
        if (run->first != first || run->packets != traced->packets)
            continue;
        struct resolved_address resolved;
        if (view_resolve_surely(&flow->view, to, &resolved) && resolved.block == run->next) {
            *run = (struct run){run->packets,
                                run->count,
                                run->first,
                                run->next,
                                from,
                                to,
                                tag_between(flow, from, to),
                                resolved.bias};
            return run;
        }
    }
    return NULL;
}

/* Counts a run of any length, if all of it is remembered. */
static bool recall(struct runs *runs, struct flow *flow, const struct traced_run *traced) {
    struct run *strides[MAX_STRIDES];
    const struct block *block = flow->block;
    size_t count = 0;
    for (const uint8_t *at = traced->strides; at < traced->ending; at += STRIDE_SIZE) {
        struct run *stride = runs_strides(runs, load_u64(at));
        stride += stride->first != block || stride->packets != load_u64(at);
        if (stride->first != block || stride->packets != load_u64(at) || count == MAX_STRIDES)
            return false;
        strides[count++] = stride;
        block = stride->next;
    }
    struct run *ending = find_ending(runs, flow, block, traced);
    if (!ending)
        return false;
    ending->count += flow->publisher.weight;
    while (count)
        strides[--count]->count += flow->publisher.weight;
    flow_skip_to(flow, ending->next, ending->bias);
    return true;
}

static inline bool was_seen(const struct run *run, uint64_t from, uint64_t tag,
                            const struct traced_run *traced) {
    return ((run->packets ^ traced->packets) | (run->from ^ from) | (run->to ^ traced->to) |
            (run->tag ^ tag)) == 0;
}

/* The hot loop: counts short runs that this view has seen, and returns the first other. */
static const struct traced_run *recall_seen(struct flow *flow, const struct traced_run *traced,
                                            const struct traced_run *end) {
    const struct run *last = NULL;
    for (uint64_t from = flow->block->address + flow->bias, weight = flow->publisher.weight;
         traced < end && traced->strides == traced->ending; from = traced++->to) {
        uint64_t tag = tag_between(flow, from, traced->to);
        struct run *run = traced->set;
        if (!was_seen(run, from, tag, traced) && !was_seen(++run, from, tag, traced))
            break;
        run->count += weight;
        last = run;
    }
    if (last)
        flow_skip_to(flow, last->next, last->bias);
    return traced;
}

void runs_take(struct runs *runs, struct flow *flow, const struct traced_run *traced,
               size_t count) {
    for (const struct traced_run *end = traced + count; traced < end; traced++) {
        bool recalls = may_recall(flow);
        if (recalls && (traced = recall_seen(flow, traced, end)) == end)
            return;
        if (!recalls || !recall(runs, flow, traced))
            walk_and_remember(runs, flow, traced);
    }
}

void runs_take_atoms(struct flow *flow, struct bytes packets) {
    for (size_t at = 0; at < packets.size; at += STRIDE_SIZE)
        runs_walk(flow,
                  load_u64(packets.data + at) &
                      UINT64_MAX >> 8 * (STRIDE_SIZE - min_u64(packets.size - at, STRIDE_SIZE)));
}

void runs_flush(struct runs *runs, struct tally *tally) {
    for (size_t way = 0; way < RUN_WAYS; way++) {
        for (size_t set = 0; set < COUNT_OF(runs->endings); set++)
            flush(&runs->endings[set][way], tally);
        for (size_t set = 0; set < COUNT_OF(runs->strides); set++)
            flush(&runs->strides[set][way], tally);
    }
}
