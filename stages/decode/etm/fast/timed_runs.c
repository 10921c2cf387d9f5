#include "stages/decode/etm/fast/timed_runs.h"

#include "stages/decode/etm/fast/timed_packets.h"
#include "stages/decode/etm/flow/huge_pages.h"
#include "stages/decode/etm/protocol/unit.h"

/* The fuzzers shrink the table, so that their small inputs overflow it. */
#ifdef SMALL_CACHES
enum { TABLE_BITS = 5, MOST_STEPS = 256 };
#else
enum { TABLE_BITS = 18, MOST_STEPS = 1 << 21 };
#endif
enum { TABLE_SIZE = 1 << TABLE_BITS, MOST_RUNS = TABLE_SIZE / 2 };
/* What was read beyond a run that cannot be taken is wasted, and such runs come in bursts. So the
 * window starts again from this size. */
enum { SMALLEST_WINDOW = 64 };
/* TRCCCCTLR has 12 bits. */
enum { LARGEST_THRESHOLD = 4095 };

/* The figures are in millicycles, and are not yet in the block. */
struct timed_step {
    uint32_t instructions, through; /* its own, and the run's up to its end */
    uint64_t change;                /* of the share, for the steps after it */
    uint64_t extra, rest;           /* as in struct cycle_shares */
};

/* An ending or a stride. It fills one cache line. */
struct timed_run {
    struct block *first; /* NULL if the entry is empty */
    uint64_t atoms;      /* as read_run_atoms() gives them */
    uint64_t to, tag;    /* the stated address and its view's tag; both 0 for a stride */
    struct block *next;
    uint64_t count, share; /* not yet in the blocks and the edge */
    uint32_t steps;        /* where its own start */
    uint32_t instructions;
};

/* One run of the window. */
struct visit {
    uint64_t atoms, to, tag;
    struct timed_run *run;
    uint32_t before; /* the window's instructions before it */
    uint32_t counts; /* those of the window up to its own last one; 0 if it has none */
};

/* One count of the window. */
struct count {
    struct timed_step *step; /* the last before it */
    uint32_t before;         /* as in that step's visit */
    uint32_t cycles;
    uint64_t share; /* of each instruction of its interval */
};

struct timed_runs {
    struct timed_run table[TABLE_SIZE];
    size_t run_count, step_count, window;
    struct timed_step *steps;

    struct timed_packets packets;
    struct visit visits[LARGEST_WINDOW];
    struct count counts[LARGEST_WINDOW + 1];
};

struct timed_runs *timed_runs_new(void) {
    struct timed_runs *runs = huge_pages_zeroed(sizeof *runs);
    runs->steps = huge_pages_unset(MOST_STEPS * sizeof *runs->steps);
    return runs;
}

void timed_runs_free(struct timed_runs *runs) {
    if (runs)
        free(runs->steps);
    free(runs);
}

static void flush(const struct timed_run *run, const struct timed_step *step, struct tally *tally) {
    struct block *block = run->first, *last = NULL;
    for (uint64_t atoms = run->atoms, share = run->share; atoms > 1; atoms >>= 1, step++) {
        struct block_cycles *cycles = block_cycles(block);
        cycles->each += share + step->extra;
        cycles->rest += step->rest;
        cycles->timed += run->count;
        share += step->change;
        block->count[atoms & 1] += run->count;
        last = block;
        block = block->next[atoms & 1];
    }
    if (run->tag && run->count)
        tally_add(tally, &(struct flow_event){EVENT_EDGE, .block = last, .target = run->next},
                  run->count);
}

void timed_runs_flush(struct timed_runs *runs, struct tally *tally) {
    for (struct timed_run *run = runs->table; run < runs->table + TABLE_SIZE; run++) {
        if (run->first)
            flush(run, runs->steps + run->steps, tally);
        run->first = NULL;
    }
    runs->run_count = runs->step_count = 0;
}

static bool is_full(const struct timed_runs *runs) {
    return runs->run_count == MOST_RUNS || runs->step_count + MOST_RUN_ATOMS > MOST_STEPS;
}

/* False unless each atom follows a link, but for an ending's last, which is an indirect branch. */
static bool remember(struct timed_runs *runs, struct view *view, struct block *first,
                     const struct visit *visit, struct timed_run *entry) {
    if (is_full(runs) || visit->atoms == 1)
        return false;
    struct timed_step *step = runs->steps + runs->step_count;
    struct block *block = first;
    uint32_t through = 0;
    for (uint64_t atoms = visit->atoms; atoms > 1; atoms >>= 1) {
        uint32_t instructions = block->size / A64_WIDTH;
        *step++ = (struct timed_step){instructions, through += instructions};
        struct resolved_address target = {.block = block->next[atoms & 1]};
        bool is_last = visit->tag && atoms >> 1 == 1;
        if (is_last ? !(atoms & 1) || block->exit != EXIT_INDIRECT || block->is_exception_return ||
                          !view_resolve_surely(view, visit->to, &target)
                    : !target.block)
            return false;
        block = target.block;
    }
    *entry = (struct timed_run){first,      visit->atoms, visit->to,
                                visit->tag, block,        .steps = (uint32_t)runs->step_count,
                                through};
    runs->run_count++;
    runs->step_count = (size_t)(step - runs->steps);
    return true;
}

static inline size_t index_of(uint64_t from, const struct visit *visit) {
    const uint64_t fnv_prime = 0x1000193;
    return cache_index((from * fnv_prime + visit->to) * fnv_prime + visit->atoms, TABLE_BITS);
}

/* Works out each run's key, and fetches its entry so that the cache misses overlap. */
static void read_keys(struct timed_runs *runs, const struct flow *flow, const uint8_t *window,
                      const uint64_t addresses[ADDRESS_HISTORY]) {
    uint64_t history[ADDRESS_HISTORY] = {addresses[0], addresses[1], addresses[2]};
    for (size_t i = 0, count = runs->packets.run_count; i < count; i++) {
        const struct read_run *read = &runs->packets.runs[i];
        struct visit *visit = &runs->visits[i];
        uint64_t to;
        *visit = (struct visit){read_run_atoms(read)};
        if (!read_plain_address(window + read->last.offset, history, &to))
            continue;
        visit->to = to;
        visit->tag = flow->view.tags[address_half(to)];
        __builtin_prefetch(&runs->table[index_of(history[0], visit)]);
        push_address(history, to);
    }
}

/* Returns how many runs it found. */
static size_t find_runs(struct timed_runs *runs, struct flow *flow) {
    struct block *block = flow->block;
    uint64_t from = block->address + flow->bias;
    uint64_t before = 0, room = MAX_INTERVAL_INSTRUCTIONS - flow->publisher.meter.instructions;
    struct visit *visit = runs->visits;
    for (const struct visit *end = visit + runs->packets.run_count; visit < end; visit++) {
        struct timed_run *run;
        for (size_t index = index_of(from, visit);; index = (index + 1) % TABLE_SIZE) {
            run = &runs->table[index];
            if (((table_key(run->first) ^ table_key(block)) | (run->atoms ^ visit->atoms) |
                 (run->to ^ visit->to) | (run->tag ^ visit->tag)) == 0 ||
                !run->first)
                break;
        }
        if ((!run->first && !remember(runs, &flow->view, block, visit, run)) ||
            before + run->instructions > room)
            break;
        visit->run = run;
        visit->before = (uint32_t)before;
        before += run->instructions;
        if (__builtin_expect(visit->tag != 0, 1))
            from = visit->to;
        else
            from += run->next->address - block->address;
        block = run->next;
    }
    return (size_t)(visit - runs->visits);
}

/* Finds the step of each of the window's first counts, and fetches it. */
static void place_counts(struct timed_runs *runs, const uint8_t *window, uint32_t threshold,
                         uint32_t count) {
    const struct timed_packets *packets = &runs->packets;
    for (uint32_t i = 0; i < count; i++) {
        struct packet_place place = packets->counts[i];
        const uint8_t *packet = window + place.offset;
        /* A count that follows an address is of the run that the address ended. */
        size_t number = place.runs - (size_t)!place.atoms;
        size_t atoms = place.atoms | (packets->runs[number].last.atoms & -(size_t)!place.atoms);
        struct visit *visit = &runs->visits[number];
        struct count *placed = &runs->counts[i];
        visit->counts = i + 1;
        placed->step = &runs->steps[visit->run->steps + atoms - 1];
        placed->before = visit->before;
        placed->cycles =
            threshold + read_cycle_count(*packet, packet + 1, packets->sizes[place.offset] - 1U);
        __builtin_prefetch(placed->step, 1);
    }
}

/* Returns the window's instructions up to the last of the counts. */
static uint64_t share_counts(struct timed_runs *runs, struct publisher *publisher, size_t total) {
    uint64_t threshold = publisher->meter.threshold, weight = publisher->weight;
    uint64_t counted = -publisher->meter.instructions, share = 0;
    struct timed_step unused = {0}, *last = &unused;
    for (struct count *count = runs->counts; count < runs->counts + total; count++) {
        struct timed_step *step = count->step;
        uint64_t through = count->before + step->through;
        if (__builtin_expect(through == counted, 0)) {
            publisher->tally->figures[FIGURE_CYCLES_UNPLACED] += count->cycles * weight;
        } else {
            struct cycle_shares shares =
                shares_of(count->cycles, threshold, through - counted, step->instructions);
            last->change += shares.each * weight - share;
            share = shares.each * weight;
            step->extra += shares.extra * weight;
            step->rest += shares.rest * weight;
            if (count == runs->counts)
                meter_pay(publisher, (struct cycle_shares){shares.each});
        }
        count->share = share;
        counted = through;
        last = step;
    }
    last->change -= share;
    runs->counts[total].share = 0;
    return total ? counted : 0;
}

static void count_runs(struct timed_runs *runs, size_t count, uint64_t weight) {
    uint64_t interval = 0;
    for (const struct visit *visit = runs->visits; visit < runs->visits + count; visit++) {
        visit->run->count += weight;
        visit->run->share += runs->counts[interval].share;
        interval = max_u64(interval, visit->counts);
    }
}

/* Hands the steps after the last count to the meter, since they may never get a share. */
static void leave_open(const struct timed_runs *runs, struct publisher *publisher, size_t count,
                       uint64_t counted) {
    const struct visit *visit = runs->visits + count - 1;
    while (visit->before > counted)
        visit--;
    for (; visit < runs->visits + count; visit++) {
        struct block *block = visit->run->first;
        const struct timed_step *step = runs->steps + visit->run->steps;
        for (uint64_t atoms = visit->atoms; atoms > 1;
             block = block->next[atoms & 1], atoms >>= 1) {
            if (visit->before + step++->through <= counted)
                continue;
            block_cycles(block)->timed -= publisher->weight;
            meter_add_block(publisher, block);
        }
    }
}

/* Leaves the flow and the address history as the first `count` runs do. */
static void catch_up(const struct timed_runs *runs, struct flow *flow, size_t count,
                     uint64_t addresses[ADDRESS_HISTORY]) {
    const struct visit *last = runs->visits + count - 1, *visit = last;
    for (size_t stated = 1; stated < ADDRESS_HISTORY && visit > runs->visits;)
        stated += (--visit)->tag != 0;
    for (; visit <= last; visit++)
        if (visit->tag)
            push_address(addresses, visit->to);
    flow_skip_to(flow, last->run->next, last->to - last->run->next->address);
}

/* Returns how many of the bytes it took. */
static size_t take_window(struct timed_runs *runs, struct flow *flow,
                          uint64_t addresses[ADDRESS_HISTORY], struct bytes window) {
    struct publisher *publisher = &flow->publisher;
    if (is_full(runs))
        timed_runs_flush(runs, publisher->tally);
    timed_packets_read(&runs->packets, window, unit_counts_cycles_without_commits(flow->unit));
    read_keys(runs, flow, window.data, addresses);
    size_t count = find_runs(runs, flow);
    runs->window = count < runs->packets.run_count ? 0 : min_u64(2 * window.size, LARGEST_WINDOW);
    /* Only an address confirms a stride. */
    while (count && !runs->visits[count - 1].tag)
        count--;
    if (!count)
        return 0;
    struct packet_place last = runs->packets.runs[count - 1].last;
    place_counts(runs, window.data, publisher->meter.threshold, last.counts);
    uint64_t counted = share_counts(runs, publisher, last.counts);
    count_runs(runs, count, publisher->weight);
    leave_open(runs, publisher, count, counted);
    catch_up(runs, flow, count, addresses);
    return (size_t)last.offset + runs->packets.sizes[last.offset];
}

static bool may_recall(const struct flow *flow) {
    const struct meter *meter = &flow->publisher.meter;
    return flow->block && !flow->pending.steps.count && flow_only_counts(flow) &&
           meter_is_whole(meter) && meter->weight == flow->publisher.weight && meter->threshold &&
           meter->threshold <= LARGEST_THRESHOLD;
}

const uint8_t *timed_runs_take(struct timed_runs *runs, struct flow *flow,
                               uint64_t addresses[ADDRESS_HISTORY], const uint8_t *at,
                               const uint8_t *end) {
    for (size_t taken = 1;
         taken && end - at > LONGEST_TIMED_PACKET && *at >= HEADER_FIRST_ATOMS && may_recall(flow);
         at += taken) {
        size_t size = min_u64(max_u64(runs->window, SMALLEST_WINDOW),
                              (uint64_t)(end - at) - LONGEST_TIMED_PACKET);
        taken = take_window(runs, flow, addresses, (struct bytes){at, size});
    }
    return at;
}
