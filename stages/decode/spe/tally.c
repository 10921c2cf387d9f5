#include "stages/decode/spe/tally.h"

#include "pipeline/image/a64.h"

/* Samples in a row of one thread and one time bucket, which are summed before any table sees them.
 */
struct batch {
    struct thread thread;
    uint64_t time;
    struct spe_figures figures;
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
    sums_free(&tally->instructions);
    sums_free(&tally->loads);
    sums_free(&tally->uses);
    sums_free(&tally->mappings);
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

/* The figures of a sample, but for its latencies. */
static const struct spe_figures *counts_of(struct spe_tally *tally, const struct packets *packets) {
    enum spe_operation operation = packets_operation(packets);
    struct spe_figures *counts =
        &tally->counts[packets->events / EVENT_L1D_ACCESS % EVENT_SETS][operation];
    if (!counts->samples)
        *counts = count_one(packets->events, operation, tally->commons->setup.is_filtered);
    return counts;
}

static inline void add_sample(struct spe_figures *restrict sum,
                              const struct spe_figures *restrict counts,
                              const struct packets *restrict packets) {
    spe_figures_add(sum, counts);
    sum->total_latency += packets->latencies[LATENCY_TOTAL];
    sum->issue_latency += packets->latencies[LATENCY_ISSUE];
    sum->translation_latency += packets->latencies[LATENCY_TRANSLATION];
    sum->load_latency += packets->latencies[LATENCY_TOTAL] * counts->loads;
}

static size_t find_instruction(struct spe_tally *tally, const struct samples *samples) {
    uint64_t address = packets_address(&samples->packets, ADDRESS_PC);
    /* Neighbouring instructions get neighbouring entries, which spares the CPU's cache. */
    size_t slot = address / A64_WIDTH +
                  table_hash(address >> DATA_PAGE_SHIFT, table_key(samples->map_window.space));
    struct cached_code *entry = &tally->code_cache[slot % CODE_CACHE_SIZE];
    if (entry->address != address || !entry->instruction ||
        !map_window_equals(&entry->map_window, &samples->map_window)) {
        struct location location = samples_locate(samples);
        struct instruction_sum *sum =
            sums_at(&tally->instructions, figures, table_key(location.module), location.address,
                    location_is_known(location));
        sum->location = location;
        *entry = (struct cached_code){samples->map_window, address,
                                      (size_t)(sum - tally->instructions.items) + 1};
    }
    return entry->instruction - 1;
}

static const struct cached_page *find_page(struct spe_tally *tally, const struct samples *samples,
                                           uint64_t address) {
    uint64_t page = address >> DATA_PAGE_SHIFT, pid = address >> 63 ? NO_ID : samples->thread.pid;
    struct cached_page *entry = &tally->page_cache[table_hash(page, pid) % PAGE_CACHE_SIZE];
    if (entry->page != page || entry->pid != pid || !entry->mapping ||
        !map_window_equals(&entry->map_window, &samples->map_window)) {
        struct region region = data_map_region_at(&tally->commons->data_map, &tally->data_map_cache,
                                                  &samples->map_window, page << DATA_PAGE_SHIFT);
        struct spe_mapping_record *sum = sums_at(&tally->mappings, samples, pid, region.start,
                                                 region.end, table_key(region.path));
        *entry = (struct cached_page){samples->map_window, page, pid, region,
                                      (size_t)(sum - tally->mappings.items) + 1};
    }
    return entry;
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
    if (packets->present & HAS_TOTAL_LATENCY)
        sums_at(&tally->latencies, count, LATENCY_LOAD, table_key(source.name), cycles)->count++;
    return source.is_peer;
}

static void add_access(struct spe_tally *tally, const struct samples *samples, size_t instruction,
                       const struct spe_figures *figures) {
    const struct packets *packets = &samples->packets;
    const struct setup *setup = &tally->commons->setup;
    bool is_from_peer = figures->loads && add_load(tally, samples, instruction);
    if (!(packets->present & HAS_DATA_ADDRESS))
        return;
    uint64_t address = packets_address(packets, ADDRESS_DATA), own_address = 0;
    const struct cached_page *page = find_page(tally, samples, address);
    const struct region *region = &page->region;
    add_sample(spe_figures_of(&tally->mappings.items[page->mapping - 1]), figures, packets);
    if (region->module) {
        own_address = address - region->bias;
        uint64_t variable = data_object_at(region->objects, own_address)->address;
        add_sample(&sums_at(&tally->uses, figures, table_key(region->module), variable, instruction)
                        ->figures,
                   figures, packets);
    }
    if (figures->l1d_miss && samples->time)
        time_buckets_add_miss(&tally->buckets, samples->time, address);
    const struct location *code = &tally->instructions.items[instruction].location;
    struct spe_touch_record touch = {setup->recording,
                                     page->pid,
                                     address,
                                     packets_address(packets, ADDRESS_PHYSICAL),
                                     region->path,
                                     region->module ? region->module->finding.identity
                                                    : setup->nothing,
                                     own_address,
                                     samples->thread.tid,
                                     samples->fragment->cpu,
                                     code->module->finding.identity,
                                     code->address,
                                     .first_time = samples->time,
                                     .last_time = samples->time,
                                     .samples = 1,
                                     .writes = packets_write(packets),
                                     .l1d_miss = figures->l1d_miss,
                                     .llc_miss = figures->llc_miss,
                                     .tlb_miss = figures->tlb_miss,
                                     .from_peer = is_from_peer,
                                     .latency = packets->latencies[LATENCY_TOTAL]};
    touches_add(&tally->touches, &tally->commons->touches, &touch);
}

static void end_batch(struct spe_tally *tally, const struct samples *samples, struct batch *batch) {
    const struct spe_figures *figures = &batch->figures;
    if (figures->samples) {
        const struct sampler *sampler = samples->sampler;
        const struct thread *thread = &batch->thread;
        spe_figures_add(spe_figures_of(sums_at(&tally->threads, samples, thread->pid, thread->tid,
                                               table_key(thread->comm))),
                        figures);
        spe_figures_add(spe_figures_of(sums_at(&tally->cpus, samples, samples->fragment->cpu,
                                               sampler->core.midr, table_key(sampler->core.name),
                                               sampler->period)),
                        figures);
        if (batch->time)
            time_buckets_add(&tally->buckets, batch->time, figures);
    }
    *batch = (struct batch){samples->thread, samples->time};
}

static bool continues(const struct spe_tally *tally, const struct samples *samples,
                      const struct batch *batch) {
    if (batch->thread.tid != samples->thread.tid || batch->thread.place != samples->thread.place ||
        !batch->figures.samples)
        return false;
    if (!samples->time || !batch->time)
        return samples->time == batch->time;
    return !((samples->time ^ batch->time) >> tally->buckets.time_shift) &&
           !time_buckets_are_crowded(&tally->buckets);
}

void spe_tally_fragment(struct spe_tally *tally, const struct fragment_record *fragment) {
    const struct setup *setup = &tally->commons->setup;
    struct samples samples;
    struct batch batch = {0};
    for (samples_start(&samples, setup, fragment); samples_next(&samples);) {
        if (!continues(tally, &samples, &batch))
            end_batch(tally, &samples, &batch);
        const struct spe_figures *counts = counts_of(tally, &samples.packets);
        size_t instruction = find_instruction(tally, &samples);
        add_sample(&batch.figures, counts, &samples.packets);
        add_sample(&tally->instructions.items[instruction].figures, counts, &samples.packets);
        add_latencies(tally, &samples.packets);
        if (counts->loads | counts->stores)
            add_access(tally, &samples, instruction, counts);
    }
    end_batch(tally, &samples, &batch);
    touches_end_stretch(&tally->touches, &tally->commons->touches);
    tally->bytes += fragment->data.size;
    tally->fragments++;
    tally->damaged += samples.reader.damaged;
    tally->cut += samples.reader.cut;
    tally->undated += samples.undated;
}
