#include "stages/decode/samples/branches.h"

#include "pipeline/image/a64.h"

/* Offsets in struct perf_branch_entry, which starts with `from`. */
enum { BRANCH_TO = 8, BRANCH_FLAGS = 16, BRANCH_MISPREDICTED = 1 };
enum { BRANCH_CYCLES_SHIFT = 4, LONGEST_RANGE = 1 << 16 };

static bool is_range(const struct paths *paths, uint32_t first, uint32_t last) {
    const struct step *start = paths_step(paths, first), *end = paths_step(paths, last);
    return start->kind == FRAME_CODE && end->kind == FRAME_CODE &&
           start->location.module == end->location.module &&
           start->location.address <= end->location.address;
}

/* How many executions each entry stands for: the period, over how much of it the entries span.
 * Otherwise a period of instructions or time would slight code that is dense with branches. */
static uint64_t weight_of(const struct sampler_record *sampler,
                          const struct sample_record *sample) {
    struct bytes entries = sample->branches;
    uint64_t ranges = 0, instructions = 0, timed = 0, cycles = 0;
    for (size_t at = BRANCH_ENTRY_SIZE; at + BRANCH_ENTRY_SIZE <= entries.size;
         at += BRANCH_ENTRY_SIZE) {
        const uint8_t *older = entries.data + at, *newer = older - BRANCH_ENTRY_SIZE;
        uint64_t start = load_u64(older + BRANCH_TO), size = load_u64(newer) - start;
        uint16_t own = (uint16_t)(load_u64(newer + BRANCH_FLAGS) >> BRANCH_CYCLES_SHIFT);
        if (!start || size >= LONGEST_RANGE)
            continue;
        ranges++;
        instructions += size / A64_WIDTH + 1;
        timed += own != 0;
        cycles += own;
    }
    if (!ranges)
        return 1;
    bool is_time = sampler->kind == MEASURE_CLOCK || strstr(sampler->name, "cycles");
    uint64_t span = is_time && timed                           ? cycles * ranges / timed
                    : is_time || strstr(sampler->name, "inst") ? instructions
                                                               : ranges;
    return max_u64(sample->period / span, 1);
}

/* The newest entry comes first. */
void branches_count(struct branches *branches, struct chains *chains,
                    const struct sampler_record *sampler, const struct sample_record *sample) {
    struct bytes entries = sample->branches;
    uint64_t weight = sampler->flags & SAMPLER_HAS_EVERY_BRANCH ? weight_of(sampler, sample) : 0;
    uint32_t next = 0; /* the step of the branch that was taken after this one */
    for (size_t at = 0; at + BRANCH_ENTRY_SIZE <= entries.size; at += BRANCH_ENTRY_SIZE) {
        uint64_t source = load_u64(entries.data + at),
                 target = load_u64(entries.data + at + BRANCH_TO);
        if (!source || !target) {
            next = 0; /* an unused entry, or the edge of a gap in trace */
            continue;
        }
        uint32_t from = chains_exact_step(chains, source), to = chains_exact_step(chains, target);
        table_at(&branches->taken, from, to)->number++;
        table_at(&branches->taken_estimates, from, to)->number += weight;
        if (load_u64(entries.data + at + BRANCH_FLAGS) & BRANCH_MISPREDICTED)
            table_at(&branches->mispredicted, from, to)->number++;
        if (next && weight && is_range(chains->paths, to, next)) {
            table_at(&branches->ranges, to, next)->number++;
            table_at(&branches->range_estimates, to, next)->number += weight;
        }
        next = from;
    }
}

static struct frame_record describe(struct chains *chains, uint64_t step, struct profile *out) {
    return paths_describe(chains->paths, (uint32_t)step, &chains->context->modules, out);
}

void branches_publish(const struct branches *branches, struct chains *chains, const char *event,
                      struct profile *out) {
    for (const struct table_entry *entry = NULL; (entry = table_next(&branches->taken, entry));) {
        struct frame_record from = describe(chains, entry->first, out),
                            to = describe(chains, entry->second, out);
        const struct table_entry *misses =
            table_find(&branches->mispredicted, entry->first, entry->second);
        profile_add(out, sampled_branch, event, from.name, from.address, to.name, to.address,
                    entry->number, misses ? misses->number : 0,
                    table_find(&branches->taken_estimates, entry->first, entry->second)->number);
    }
    for (const struct table_entry *entry = NULL; (entry = table_next(&branches->ranges, entry));) {
        struct frame_record first = describe(chains, entry->first, out),
                            last = describe(chains, entry->second, out);
        profile_add(out, sampled_range, event, first.name, first.address, last.address,
                    entry->number,
                    table_find(&branches->range_estimates, entry->first, entry->second)->number);
    }
}

void branches_free(struct branches *branches) {
    table_free(&branches->taken);
    table_free(&branches->mispredicted);
    table_free(&branches->ranges);
    table_free(&branches->taken_estimates);
    table_free(&branches->range_estimates);
}
