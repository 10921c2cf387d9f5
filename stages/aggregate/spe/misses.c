#include "stages/aggregate/spe/misses.h"

#include "pipeline/analysis/spe_limits.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/spe_figures.h"

/* The first instruction at or after `address`. */
static size_t first_from(struct spe_instruction_slice instructions, uint64_t address) {
    return address ? vec_rank(&instructions, address, address - 1) : 0;
}

static struct spe_figures sum_of(struct spe_instruction_slice instructions, uint64_t address,
                                 uint64_t size) {
    struct spe_figures sum = {0};
    for (size_t i = first_from(instructions, address);
         i < instructions.count && instructions.items[i].address - address < size; i++)
        spe_figures_add(&sum, spe_figures_of(&instructions.items[i]));
    return sum;
}

static void derive_functions(struct profile *profile, const char *image,
                             struct spe_instruction_slice instructions) {
    struct function_slice functions = profile_match(profile, function, 1, image);
    slice_each (function, functions) {
        struct spe_figures sum = sum_of(instructions, function->address, function->size);
        if (sum.samples)
            profile_add_figures(profile, spe_function, &sum, image, function->address);
    }
}

static void derive_lines(struct profile *profile, const char *image,
                         struct spe_instruction_slice instructions) {
    struct row_slice rows = profile_match(profile, row, 1, image);
    slice_each (instruction, instructions) {
        size_t rank = rows.count ? vec_rank(&rows, address, instruction->address) : 0;
        const struct row_record *row = rank ? &rows.items[rank - 1] : NULL;
        if (row && row->line && instruction->address - row->address < row->size)
            profile_add_figures(profile, spe_line, spe_figures_of(instruction), row->file,
                                row->line, false);
    }
}

/* A copy inside another that was inlined at the same line is already counted there. */
static void derive_call_sites(struct profile *profile, const char *image,
                              struct spe_instruction_slice instructions) {
    struct inlined_slice copies = profile_match(profile, inlined, 1, image);
    struct table counted_up_to = {0};
    slice_each (copy, copies) {
        uint64_t end = span_end(copy->address, copy->size);
        if (!copy->call_line ||
            first_from(instructions, copy->address) == first_from(instructions, end))
            continue;
        uint64_t *counted =
            &table_at(&counted_up_to, table_key(copy->call_file), copy->call_line)->number;
        uint64_t start = max_u64(copy->address, *counted);
        struct spe_figures sum = sum_of(instructions, start, end - min_u64(start, end));
        *counted = max_u64(*counted, end);
        if (sum.samples)
            profile_add_figures(profile, spe_line, &sum, copy->call_file, copy->call_line, true);
    }
    table_free(&counted_up_to);
}

void derive_misses(struct profile *profile) {
    if (!profile_all(profile, spe_instruction).count)
        return;
    spe_coarsen(profile);
    spe_trim(profile);
    struct spe_instruction_slice all = profile_all(profile, spe_instruction);
    for (size_t first = 0; first < all.count;) {
        const char *image = all.items[first].image;
        struct spe_instruction_slice instructions =
            profile_match(profile, spe_instruction, 1, image);
        struct spe_figures sum = {0};
        slice_each (instruction, instructions)
            spe_figures_add(&sum, spe_figures_of(instruction));
        profile_add_figures(profile, spe_total, &sum, image);
        profile_add_figures(profile, spe_total, &sum, "");
        derive_functions(profile, image, instructions);
        derive_lines(profile, image, instructions);
        derive_call_sites(profile, image, instructions);
        first += instructions.count;
    }
    profile_merge(profile);
}
