#include "stages/decode/samples/branches.h"

/* Offsets in struct perf_branch_entry, which starts with `from`. */
enum { BRANCH_TO = 8, BRANCH_FLAGS = 16, BRANCH_MISPREDICTED = 1 };

static bool is_range(const struct paths *paths, uint32_t first, uint32_t last) {
    const struct step *start = paths_step(paths, first), *end = paths_step(paths, last);
    return start->kind == FRAME_CODE && end->kind == FRAME_CODE &&
           start->location.module == end->location.module &&
           start->location.address <= end->location.address;
}

/* The newest entry comes first. */
void branches_count(struct branches *branches, struct chains *chains,
                    const struct sampler_record *sampler, struct bytes entries) {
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
        if (load_u64(entries.data + at + BRANCH_FLAGS) & BRANCH_MISPREDICTED)
            table_at(&branches->mispredicted, from, to)->number++;
        if (next && sampler->flags & SAMPLER_HAS_EVERY_BRANCH && is_range(chains->paths, to, next))
            table_at(&branches->ranges, to, next)->number++;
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
                    entry->number, misses ? misses->number : 0);
    }
    for (const struct table_entry *entry = NULL; (entry = table_next(&branches->ranges, entry));) {
        struct frame_record first = describe(chains, entry->first, out),
                            last = describe(chains, entry->second, out);
        profile_add(out, sampled_range, event, first.name, first.address, last.address,
                    entry->number);
    }
}

void branches_free(struct branches *branches) {
    table_free(&branches->taken);
    table_free(&branches->mispredicted);
    table_free(&branches->ranges);
}
