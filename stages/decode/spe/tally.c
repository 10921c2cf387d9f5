#include "stages/decode/spe/tally.h"

#include "pipeline/image/a64.h"

/* Samples in a row of one thread and one time bucket, which are summed before any table sees them.
 */
struct batch {
    uint32_t thread;
    uint64_t time;
    struct lanes lanes;
};

struct spe_tally *spe_tally_new(struct commons *commons) {
    struct spe_tally *tally = memory_zeroed(1, sizeof *tally);
    tally->commons = commons;
    time_buckets_init(&tally->buckets, commons->setup.recording);
    return tally;
}

void spe_tally_free(struct spe_tally *tally) {
    if (!tally)
        return;
    vec_each (instruction, &tally->instructions)
        free(instruction->sum.spilled);
    vec_each (later, &tally->later_threads)
        free(later->sum.spilled);
    vec_each (use, &tally->uses)
        free(use->sum.spilled);
    vec_each (region, &tally->regions)
        free(region->sum.spilled);
    sums_free(&tally->instructions);
    sums_free(&tally->later_threads);
    sums_free(&tally->owners);
    sums_free(&tally->windows);
    sums_free(&tally->accesses);
    sums_free(&tally->loads);
    sums_free(&tally->branches);
    sums_free(&tally->uses);
    sums_free(&tally->regions);
    sums_free(&tally->threads);
    sums_free(&tally->cpus);
    sums_free(&tally->latencies);
    table_free(&tally->unnamed_sources);
    time_buckets_free(&tally->buckets);
    touches_free(&tally->touches);
    data_map_cache_free(&tally->data_map_cache);
    free(tally);
}

/* Only loads and stores count as accesses, unless another operation is said to have missed. */
static struct spe_figures count_one(uint64_t events, enum spe_operation operation,
                                    bool is_filtered) {
    bool is_access = operation == OPERATION_LOAD || operation == OPERATION_STORE;
    uint64_t accesses = is_access ? events : 0;
    return (struct spe_figures){
        .samples = 1,
        .filtered = is_filtered,
        .l1d_miss = (events & EVENT_L1D_REFILL) != 0,
        .l1d_access = events & EVENT_L1D_REFILL || accesses & EVENT_L1D_ACCESS,
        .llc_miss = (events & EVENT_LLC_MISS) != 0,
        .llc_access = events & EVENT_LLC_MISS || accesses & EVENT_LLC_ACCESS,
        .tlb_miss = (events & EVENT_TLB_WALK) != 0,
        .tlb_access = events & EVENT_TLB_WALK || accesses & EVENT_TLB_ACCESS,
        .branch_miss = (events & EVENT_MISPREDICTED) != 0,
        .branches = events & EVENT_MISPREDICTED || operation == OPERATION_BRANCH,
        .remote_access = (events & EVENT_REMOTE_ACCESS) != 0,
        .memory_access = events & EVENT_REMOTE_ACCESS || is_access,
        .loads = operation == OPERATION_LOAD,
        .stores = operation == OPERATION_STORE,
    };
}

static __attribute__((noinline)) void fill_counts(struct lanes *counts,
                                                  struct spe_figures figures) {
    uint64_t words[LANE_WRITES];
    memcpy(words, &figures, sizeof words);
    for (size_t lane = 0; lane < LANE_WRITES; lane++)
        lanes_count(counts, lane) = (uint16_t)words[lane];
    /* A mask for the latencies. */
    counts->latencies = (latency_lanes){~0U, ~0U, ~0U, figures.loads ? ~0U : 0};
}

static struct lanes lanes_of(struct spe_tally *tally, const struct packets *packets) {
    enum spe_operation operation = packets_operation(packets);
    struct lanes *counts =
        &tally->counts[packets->events / EVENT_L1D_ACCESS % EVENT_SETS][operation];
    if (!lanes_count(counts, LANE_OF(samples)))
        fill_counts(counts,
                    count_one(packets->events, operation, tally->commons->setup.is_filtered));
    struct lanes lanes = *counts;
    const uint16_t *cycles = packets->latencies;
    lanes.latencies &= (latency_lanes){cycles[LATENCY_TOTAL], cycles[LATENCY_ISSUE],
                                       cycles[LATENCY_TRANSLATION], cycles[LATENCY_TOTAL]};
    return lanes;
}

static __attribute__((noinline)) const struct owner *find_owner(struct spe_tally *tally,
                                                                const struct samples *samples) {
    const struct thread *thread = &samples->thread;
    struct owner key = {samples->map_window, thread->pid, thread->tid, thread->comm,
                        samples->fragment->cpu},
                 *owner = sums_find(&tally->owners, window, &key);
    if (owner->window)
        return owner;
    struct numbered_window *window = sums_find(&tally->windows, number, &key.map_window);
    if (!window->number)
        window->number = tally->windows.count;
    owner->window = (uint32_t)window->number;
    const struct spe_thread_record *sum =
        sums_at(&tally->threads, samples, thread->pid, thread->tid, table_key(thread->comm));
    owner->thread = (uint32_t)(sum - tally->threads.items);
    return owner;
}

static __attribute__((noinline)) uint32_t
locate_instruction(struct spe_tally *tally, const struct samples *samples, uint32_t thread) {
    struct location location = samples_locate(samples, ADDRESS_PC);
    size_t known = tally->instructions.count;
    struct instruction_sum *sum = sums_at(&tally->instructions, sum, table_key(location.module),
                                          location.address, location_is_known(location));
    sum->is_in_file = location.is_in_file;
    if (tally->instructions.count > known)
        sum->thread = thread;
    return (uint32_t)(sum - tally->instructions.items);
}

/* Returns the instruction's index. */
static uint32_t add_to_instruction(struct spe_tally *tally, const struct samples *samples,
                                   const struct owner *owner, const struct lanes *lanes) {
    uint64_t address = packets_address(&samples->packets, ADDRESS_PC);
    /* Neighbouring instructions get neighbouring entries, which spares the CPU's cache. */
    size_t slot = address / A64_WIDTH + table_hash(address >> DATA_PAGE_SHIFT, owner->window);
    struct cached_code *entry = &tally->code_cache[slot % CODE_CACHE_SIZE];
    if (entry->address != address || entry->window != owner->window)
        *entry = (struct cached_code){address, owner->window,
                                      locate_instruction(tally, samples, owner->thread)};
    struct instruction_sum *first = &tally->instructions.items[entry->instruction];
    running_sum_add(
        first->thread == owner->thread
            ? &first->sum
            : &sums_at(&tally->later_threads, sum, entry->instruction, owner->thread)->sum,
        lanes);
    return entry->instruction;
}

static void add_latencies(struct spe_tally *tally, const struct packets *packets) {
#pragma GCC unroll 3
    for (unsigned kind = 0; kind < LATENCY_LOAD; kind++) {
        uint64_t cycles = packets->latencies[kind];
        if (cycles < QUICK_CYCLES)
            tally->quick_latencies[kind][cycles] +=
                (packets->present & (uint32_t)HAS_TOTAL_LATENCY << kind) != 0;
        else
            sums_at(&tally->latencies, count, kind, table_key(tally->commons->setup.nothing),
                    cycles)
                ->count++;
    }
}

static uint64_t three_bits_of(uint64_t cycles) {
    int dropped = 61 - __builtin_clzll(cycles | 4);
    return cycles >> dropped << dropped;
}

/* Returns whether another core's cache served it. */
static bool add_load(struct spe_tally *tally, const struct samples *samples, size_t instruction) {
    const struct packets *packets = &samples->packets;
    struct data_source source = {tally->commons->setup.nothing, .is_known = true};
    if (packets->present & HAS_SOURCE)
        source = core_source(&samples->sampler->core, packets->source);
    if (!source.is_known)
        table_at(&tally->unnamed_sources, samples->sampler->core.midr, 0)->number++;
    uint64_t cycles = packets->latencies[LATENCY_TOTAL];
    sums_at(&tally->loads, count, instruction, table_key(source.name), three_bits_of(cycles))
        ->count++;
    struct quick_loads *quick =
        &tally->quick_loads[packets->present & HAS_SOURCE ? packets->source % SOURCE_CODES
                                                          : SOURCE_CODES];
    if (!quick->source)
        quick->source = source.name;
    if (quick->source == source.name && cycles < QUICK_CYCLES)
        quick->counts[cycles] += (packets->present & HAS_TOTAL_LATENCY) != 0;
    else if (packets->present & HAS_TOTAL_LATENCY)
        sums_at(&tally->latencies, count, LATENCY_LOAD, table_key(source.name), cycles)->count++;
    return source.is_peer;
}

static void add_access(struct spe_tally *tally, const struct samples *samples, uint64_t owner,
                       uint64_t instruction, struct lanes lanes) {
    const struct packets *packets = &samples->packets;
    bool is_from_peer =
        packets_operation(packets) == OPERATION_LOAD && add_load(tally, samples, instruction);
    if (!(packets->present & HAS_DATA_ADDRESS))
        return;
    uint64_t address = packets_address(packets, ADDRESS_DATA);
    if (packets->events & EVENT_L1D_REFILL && samples->time)
        time_buckets_add_miss(&tally->buckets, samples->time, address);
    bool has_missed =
        is_from_peer |
        ((packets->events & (EVENT_L1D_REFILL | EVENT_LLC_MISS | EVENT_TLB_WALK)) != 0);
    struct access_sum *access =
        sums_at(&tally->accesses, sum, address, packets_address(packets, ADDRESS_PHYSICAL),
                instruction << ACCESS_INSTRUCTION_SHIFT | owner << 1 | has_missed);
    lanes_count(&lanes, LANE_WRITES) = packets_write(packets);
    lanes_count(&lanes, LANE_FROM_PEER) = is_from_peer;
    running_sum_add(&access->sum, &lanes);
    access->not_first_time = max_u64(access->not_first_time, ~samples->time);
    access->last_time = max_u64(access->last_time, samples->time);
}

static void add_branch(struct spe_tally *tally, const struct samples *samples, uint64_t window,
                       uint64_t instruction) {
    const struct packets *packets = &samples->packets;
    bool is_taken = !(packets->events & EVENT_NOT_TAKEN);
    struct branch_sum *sum = sums_at(
        &tally->branches, count, instruction << ACCESS_INSTRUCTION_SHIFT | window << 1 | is_taken,
        is_taken ? packets_address(packets, ADDRESS_TARGET) : 0);
    if (!sum->count++ && sum->target)
        sum->location = samples_locate(samples, ADDRESS_TARGET);
    sum->mispredicted += (packets->events & EVENT_MISPREDICTED) != 0;
}

static __attribute__((noinline)) void end_batch(struct spe_tally *tally,
                                                const struct samples *samples, struct batch batch) {
    struct spe_figures figures = lanes_widen(&batch.lanes).figures;
    if (!figures.samples)
        return;
    const struct sampler *sampler = samples->sampler;
    spe_figures_add(spe_figures_of(&tally->threads.items[batch.thread]), &figures);
    spe_figures_add(
        spe_figures_of(sums_at(&tally->cpus, samples, samples->fragment->cpu, sampler->core.midr,
                               table_key(sampler->core.name), sampler->period)),
        &figures);
    if (batch.time)
        time_buckets_add(&tally->buckets, batch.time, &figures);
}

static bool continues(const struct spe_tally *tally, const struct batch *batch, uint32_t thread,
                      uint64_t time) {
    if (batch->thread != thread || lanes_count(&batch->lanes, LANE_OF(samples)) == UINT16_MAX)
        return false;
    if (!time || !batch->time)
        return time == batch->time;
    return !((time ^ batch->time) >> tally->buckets.time_shift) &&
           !time_buckets_are_crowded(&tally->buckets);
}

void spe_tally_piece(struct spe_tally *tally, const struct piece *piece) {
    struct samples samples;
    struct batch batch = {0};
    const struct owner *owner = NULL;
    uint64_t owner_index = 0;
    for (samples_start(&samples, &tally->commons->setup, piece); samples_next(&samples);) {
        if (!owner || samples.has_new_owner) {
            owner = find_owner(tally, &samples);
            owner_index = (uint64_t)(owner - tally->owners.items);
            samples.has_new_owner = false;
        }
        if (!continues(tally, &batch, owner->thread, samples.time)) {
            end_batch(tally, &samples, batch);
            batch = (struct batch){owner->thread, samples.time};
        }
        struct lanes lanes = lanes_of(tally, &samples.packets);
        lanes_add(&batch.lanes, &lanes);
        uint32_t instruction = add_to_instruction(tally, &samples, owner, &lanes);
        add_latencies(tally, &samples.packets);
        if (samples.packets.operation_class == SPE_CLASS_LOAD_STORE)
            add_access(tally, &samples, owner_index, instruction, lanes);
        else if (samples.packets.operation_class == SPE_CLASS_BRANCH &&
                 samples.packets.events & EVENT_RETIRED)
            add_branch(tally, &samples, owner->window, instruction);
    }
    end_batch(tally, &samples, batch);
    tally->bytes += piece->end - piece->start;
    tally->fragments += !piece->start;
    tally->damaged += samples.reader.damaged;
    tally->cut += samples.reader.cut;
    tally->undated += samples.undated;
}
