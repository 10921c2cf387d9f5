#include "stages/decode/etm/cycle_sums.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/t32.h"

#include <inttypes.h>

static void add_block(const struct block *block, const struct block_cycles *cycles,
                      struct profile *out) {
    struct timing_record row = {block->module->finding.identity,
                                block->address,
                                block->size / A64_WIDTH,
                                A64_WIDTH,
                                cycles->each,
                                cycles->timed};
    if (block->set != SET_T32) {
        profile_put(out, RECORD_TIMING, &row);
        row.address += (row.instructions - 1) * A64_WIDTH;
    } else {
        struct bytes code = module_code_at(block->module, block->address);
        row.instructions = 1;
        for (uint64_t at = 0, left = block_instructions(block); left; left--, at += row.width) {
            row.address = block->address + at;
            row.width = t32_width(load_u16(code.data + at));
            profile_put(out, RECORD_TIMING, &row);
        }
    }
    if (cycles->rest)
        profile_add(out, timing, row.image, row.address, 1, row.width, cycles->rest);
}

uint64_t cycle_sums_add(const struct tally *tally, struct modules *modules, struct profile *out) {
    uint64_t millicycles = 0;
    for (size_t i = 0; i < tally->blocks.count; i++) {
        const struct block_cycles *cycles = blocks_get_cycles(&tally->blocks, i);
        if (!cycles || !cycles->timed)
            continue;
        const struct block *block = blocks_get(&tally->blocks, i);
        millicycles += cycles->each * block_instructions(block) + cycles->rest;
        if (block->module->is_withdrawn)
            continue;
        /* An interval that passes a handover can reach code that the piece does not count. */
        modules_describe(modules, block->module, false, out);
        add_block(block, cycles, out);
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->thresholds, entry));)
        profile_count(out, intern_format(COUNTER_THRESHOLD_PREFIX "%" PRIu64, entry->first),
                      entry->number);
    return millicycles;
}

void cycle_sums_count(uint64_t millicycles, const uint64_t figures[FIGURE_COUNT],
                      struct profile *out) {
    /* Only a selection splits a count, and only then can a shard take back more than it has. */
    int64_t total = (int64_t)((millicycles + CYCLE_PARTS - 1) / CYCLE_PARTS +
                              figures[FIGURE_CYCLES_AFTER_GAPS] + figures[FIGURE_CYCLES_UNPLACED]);
    profile_count(out, COUNTER_CYCLES, total > 0 ? (uint64_t)total : 0);
    profile_count(out, COUNTER_CYCLES_AFTER_GAPS, figures[FIGURE_CYCLES_AFTER_GAPS]);
    profile_count(out, COUNTER_UNKNOWN_COUNTS, figures[FIGURE_UNKNOWN_COUNTS]);
}
