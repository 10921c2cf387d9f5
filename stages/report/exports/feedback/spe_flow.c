/* All instructions of a block run equally often, so all its samples go to one count: their number
 * for each instruction that could be sampled, times the period. A block runs on through calls. Its
 * count is then shared among its ways out by the samples of its branches. */
#include "stages/report/exports/feedback/spe_flow.h"

#include "pipeline/analysis/lookup.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/spe_figures.h"

#include <math.h>

/* branch_filter, load_filter and store_filter, in the `config` of the kernel's arm_spe event. */
#define KEEPS_BRANCHES (1ULL << 32)
#define KEEPS_ONLY_SOME (7ULL << 32)

enum { SHORTEST_PERIOD = 256 };

struct block {
    uint64_t first, last;
    const struct function_record *function;
    double count;
    bool is_unseen; /* none of its instructions could be sampled */
};

struct estimate {
    struct image_flow *flow;
    const struct profile *profile;
    const char *image;
    bool has_only_branches;
    double period;
    struct table leaders;
    VEC(struct block) blocks;
    struct table arrivals; /* how often a branch led to each address */
};

static bool read_setup(struct estimate *estimate, struct error *error) {
    profile_each (event, estimate->profile, event) {
        if (event->source != SOURCE_SPE)
            continue;
        if (spe_event_is_filtered(event) ||
            (event->config & KEEPS_ONLY_SOME && !(event->config & KEEPS_BRANCHES)))
            return fail(error,
                        "%.200s: its filters drop samples that this format needs; record with no "
                        "filter, or with branch_filter=1",
                        event->name);
        estimate->has_only_branches |= (event->config & KEEPS_ONLY_SOME) != 0;
    }
    if (!profile_all(estimate->profile, spe_branch).count)
        return fail(error, "the input has no SPE samples of branches, which this format needs; "
                           "export from the recording itself, or record for longer");
    double operations = 0, samples = 0;
    profile_each (cpu, estimate->profile, spe_cpu) {
        operations += (double)cpu->period * (double)cpu->samples;
        samples += (double)cpu->samples;
    }
    estimate->period = fmax(operations / fmax(samples, 1), SHORTEST_PERIOD);
    return true;
}

static struct a64_instruction instruction_at(const struct function_record *function,
                                             uint64_t address) {
    return a64_classify(load_u32(function->code.data + (address - function->address)));
}

static uint64_t code_end(const struct function_record *function) {
    return function->instruction_set == SET_A64
               ? span_end(function->address, function->code.size / A64_WIDTH * A64_WIDTH)
               : function->address;
}

static bool ends_block(struct a64_instruction instruction) {
    return instruction_branches(instruction) && !instruction.is_call;
}

static void find_leaders(struct estimate *estimate, struct function_slice functions) {
    slice_each (function, functions)
        for (uint64_t at = function->address; code_end(function) - at >= A64_WIDTH;
             at += A64_WIDTH) {
            struct a64_instruction each = instruction_at(function, at);
            if (each.flow == A64_DIRECT && !lookup_is_filler(function, at))
                table_at(&estimate->leaders, at + (uint64_t)each.displacement, 0);
        }
    struct spe_branch_slice branches =
        profile_match(estimate->profile, spe_branch, 1, estimate->image);
    slice_each (branch, branches) {
        struct a64_instruction source;
        image_flow_classify(estimate->profile, branch->image, branch->address, &source);
        if (branch->target_image == estimate->image && ends_block(source) && !source.is_return)
            table_at(&estimate->leaders, branch->target, 0);
    }
}

static double branch_samples(const struct estimate *estimate, uint64_t address) {
    struct spe_branch_slice branches =
        profile_match(estimate->profile, spe_branch, 2, estimate->image, address);
    double samples = 0;
    slice_each (branch, branches)
        samples += (double)branch->count;
    return samples;
}

static void count_block(const struct estimate *estimate, struct block *block) {
    double samples = 0, chances = 0;
    for (uint64_t at = block->first; at <= block->last; at += A64_WIDTH) {
        if (!estimate->has_only_branches) {
            const struct spe_instruction_record *seen =
                profile_find(estimate->profile, spe_instruction, 2, estimate->image, at);
            samples += seen ? (double)seen->samples : 0;
            chances++;
        } else if (instruction_branches(instruction_at(block->function, at))) {
            samples += branch_samples(estimate, at);
            chances++;
        }
    }
    block->is_unseen = chances == 0;
    block->count = samples / fmax(chances, 1) * estimate->period;
}

static void find_blocks(struct estimate *estimate, const struct function_record *function) {
    bool is_open = false;
    for (uint64_t at = function->address; code_end(function) - at >= A64_WIDTH; at += A64_WIDTH) {
        if (lookup_is_filler(function, at)) {
            is_open = false;
            continue;
        }
        if (!is_open || table_find(&estimate->leaders, at, 0))
            vec_push(&estimate->blocks, (struct block){at, .function = function});
        vec_last(&estimate->blocks)->last = at;
        is_open = !ends_block(instruction_at(function, at));
    }
}

static double count_at(const struct estimate *estimate, uint64_t address) {
    size_t rank = vec_rank(&estimate->blocks, first, address);
    const struct block *block = rank ? &estimate->blocks.items[rank - 1] : NULL;
    return block && block->first == address ? block->count : 0;
}

static uint64_t whole(double count) {
    return count < 0x1p63 ? (uint64_t)(count + 0.5) : INT64_MAX;
}

static void add_jump(struct estimate *estimate, uint64_t from, uint64_t to, double count,
                     double missed_share, struct a64_instruction source) {
    if (!whole(count))
        return;
    vec_push(&estimate->flow->jumps,
             (struct jump){from, to, whole(count), whole(count * missed_share),
                           instruction_edge_kind(source)});
    table_at(&estimate->arrivals, to, 0)->number += whole(count);
}

static void add_indirect(struct estimate *estimate, uint64_t at, double count,
                         struct a64_instruction source) {
    double samples = branch_samples(estimate, at);
    struct spe_branch_slice branches =
        profile_match(estimate->profile, spe_branch, 2, estimate->image, at);
    slice_each (branch, branches)
        if (branch->count)
            add_jump(estimate, at,
                     branch->target_image == estimate->image ? branch->target : OUTSIDE,
                     count * (double)branch->count / samples,
                     (double)branch->mispredicted / (double)branch->count, source);
}

/* Returns how often it was taken. The counts of its two successors weigh as much as one sample. */
static double add_direct(struct estimate *estimate, uint64_t at, double count,
                         struct a64_instruction source) {
    uint64_t target = at + (uint64_t)source.displacement;
    double taken = 0, missed = 0;
    struct spe_branch_slice branches =
        profile_match(estimate->profile, spe_branch, 3, estimate->image, at, true);
    slice_each (branch, branches) {
        taken += (double)branch->count;
        missed += (double)branch->mispredicted;
    }
    if (source.is_conditional) {
        double there = count_at(estimate, target),
               both = there + count_at(estimate, at + A64_WIDTH),
               samples = branch_samples(estimate, at);
        count *= both > 0      ? (taken + there / both) / (samples + 1)
                 : samples > 0 ? taken / samples
                               : 0.5;
    }
    add_jump(estimate, at, target, count, missed / fmax(taken, 1), source);
    return count;
}

/* Returns how often it ran on into the next word. */
static double add_block(struct estimate *estimate, const struct block *block) {
    double onward = block->count;
    vec_push(&estimate->flow->runs, (struct pair){block->first, block->last, whole(block->count)});
    for (uint64_t at = block->first; at <= block->last; at += A64_WIDTH) {
        struct a64_instruction each = instruction_at(block->function, at);
        double taken =
            each.flow == A64_DIRECT ? add_direct(estimate, at, block->count, each) : block->count;
        if (each.flow == A64_INDIRECT)
            add_indirect(estimate, at, block->count, each);
        if (ends_block(each))
            onward -= taken;
    }
    return onward;
}

/* A block that no sample could show gets what flows into it, so those that can be seen go first. */
static void add_blocks(struct estimate *estimate, bool are_unseen) {
    vec_each (block, &estimate->blocks) {
        if (block->is_unseen != are_unseen)
            continue;
        const struct table_entry *arrivals = table_find(&estimate->arrivals, block->first, 0);
        if (are_unseen && arrivals)
            block->count = (double)arrivals->number;
        uint64_t onward = whole(block->count) ? whole(fmax(add_block(estimate, block), 0)) : 0,
                 next = block->last + A64_WIDTH;
        if (onward && block < vec_last(&estimate->blocks) && block[1].first == next &&
            block[1].function == block->function) {
            vec_push(&estimate->flow->steps, (struct pair){block->last, next, onward});
            table_at(&estimate->arrivals, next, 0)->number += onward;
        }
    }
}

/* The other images are not cut into blocks, so each of their samples stands for a period. */
static void add_entries(struct estimate *estimate) {
    profile_each (branch, estimate->profile, spe_branch) {
        struct a64_instruction source;
        if (branch->image == estimate->image || branch->target_image != estimate->image)
            continue;
        image_flow_classify(estimate->profile, branch->image, branch->address, &source);
        add_jump(estimate, OUTSIDE, branch->target, (double)branch->count * estimate->period, 0,
                 source);
    }
}

bool spe_flow_estimate(struct image_flow *flow, struct error *error) {
    struct estimate estimate = {flow, flow->profile, flow->image->image};
    if (!read_setup(&estimate, error))
        return false;
    struct function_slice functions = profile_match(flow->profile, function, 1, estimate.image);
    find_leaders(&estimate, functions);
    slice_each (function, functions)
        find_blocks(&estimate, function);
    vec_each (block, &estimate.blocks)
        count_block(&estimate, block);
    flow->runs_span_calls = true;
    add_entries(&estimate);
    add_blocks(&estimate, false);
    add_blocks(&estimate, true);
    table_free(&estimate.leaders);
    table_free(&estimate.arrivals);
    vec_free(&estimate.blocks);
    return true;
}
