/* Gives the accesses of a stretch their maps, variables and heat: once for each that is distinct.
 */
#include "stages/decode/spe/tally.h"

static struct region_sum *find_region(struct spe_tally *tally, const struct owner *owner,
                                      uint64_t address) {
    uint64_t page = address >> DATA_PAGE_SHIFT, pid = address >> 63 ? NO_ID : owner->pid;
    struct cached_page *entry = &tally->page_cache[table_hash(page, pid) % PAGE_CACHE_SIZE];
    if (entry->page != page || entry->pid != pid || entry->window != owner->window) {
        struct region region = data_map_region_at(&tally->commons->data_map, &tally->data_map_cache,
                                                  &owner->map_window, page << DATA_PAGE_SHIFT);
        struct region_sum *sum =
            sums_at(&tally->regions, sum, pid, region.start, region.end, table_key(region.path),
                    table_key(region.module), region.bias, table_key(region.objects));
        *entry =
            (struct cached_page){page, pid, owner->window, (uint32_t)(sum - tally->regions.items)};
    }
    return &tally->regions.items[entry->region];
}

static void settle(struct spe_tally *tally, struct access_sum *access) {
    const struct setup *setup = &tally->commons->setup;
    uint64_t instruction = access->source >> ACCESS_INSTRUCTION_SHIFT, own_address = 0;
    const struct owner *owner = &tally->owners.items[(uint32_t)access->source >> 1];
    struct region_sum *in = find_region(tally, owner, access->address);
    const struct region *region = &in->region;
    running_sum_merge(&in->sum, &access->sum);
    if (region->module) {
        own_address = access->address - region->bias;
        uint64_t variable = data_object_at(region->objects, own_address)->address;
        running_sum_merge(
            &sums_at(&tally->uses, sum, table_key(region->module), variable, instruction)->sum,
            &access->sum);
    }
    const struct instruction_sum *code = &tally->instructions.items[instruction];
    struct wide_sum sum = running_sum_take(&access->sum);
    struct spe_touch_record touch = {setup->recording,
                                     in->pid,
                                     access->address,
                                     access->physical_address,
                                     region->path,
                                     region->module ? region->module->finding.identity
                                                    : setup->nothing,
                                     own_address,
                                     owner->tid,
                                     owner->cpu,
                                     code->module->finding.identity,
                                     code->address,
                                     .first_time = ~access->not_first_time,
                                     .last_time = access->last_time,
                                     .samples = sum.figures.samples,
                                     .writes = sum.writes,
                                     .l1d_miss = sum.figures.l1d_miss,
                                     .llc_miss = sum.figures.llc_miss,
                                     .tlb_miss = sum.figures.tlb_miss,
                                     .from_peer = sum.from_peer,
                                     .latency = sum.figures.total_latency};
    touches_add(&tally->touches, &touch);
}

void spe_tally_end_stretch(struct spe_tally *tally) {
    vec_each (access, &tally->accesses)
        settle(tally, access);
    sums_clear(&tally->accesses);
    touches_hand_in(&tally->touches, &tally->commons->touches);
}
