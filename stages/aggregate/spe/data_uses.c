#include "stages/aggregate/spe/data_uses.h"

#include "pipeline/analysis/lending.h"
#include "pipeline/stream/spe_figures.h"

static uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole) {
    return whole ? (uint64_t)((unsigned __int128)amount * min_u64(part, whole) / whole) : 0;
}

#define BY_SAMPLES(type, name, kind, rule)                                                         \
    part.name = share_of(rest->name, touch->samples, rest->samples);
#define BY_LATENCY(name) part.name = share_of(rest->name, touch->latency, rest->total_latency)
#define MISSES(miss, access)                                                                       \
    part.miss = touch->miss,                                                                       \
    part.access = touch->miss + share_of(rest->access - rest->miss, touch->samples - touch->miss,  \
                                         rest->samples - rest->miss)
#define TAKE(type, name, kind, rule) rest->name -= part.name = min_u64(part.name, rest->name);

/* Takes a touch out of its instruction's figures. Those that a touch lacks go in proportion. */
static struct spe_figures take_touch(struct spe_figures *rest,
                                     const struct spe_touch_record *touch) {
    struct spe_figures part;
    SPE_FIGURES(BY_SAMPLES, spe_figures)
    MISSES(l1d_miss, l1d_access);
    MISSES(llc_miss, llc_access);
    MISSES(tlb_miss, tlb_access);
    BY_LATENCY(total_latency);
    BY_LATENCY(issue_latency);
    BY_LATENCY(translation_latency);
    BY_LATENCY(load_latency);
    SPE_FIGURES(TAKE, spe_figures)
    return part;
}

static void add_use(struct profile *uses, struct data_place place,
                    const struct spe_instruction_record *code, const struct spe_figures *figures) {
    profile_add_figures(uses, data_use, figures, place.type, place.field, place.layout,
                        place.offset, place.size, code->image, code->address, place.reason,
                        place.is_lent);
}

void derive_data_uses(struct profile *profile) {
    struct spe_instruction_slice all = profile_all(profile, spe_instruction);
    if (!all.count || !profile_all(profile, data_access).count)
        return;
    struct spe_instruction_record *rests = memory_copy(all.items, all.count * sizeof *all.items);
    struct lending lending = lending_open(profile);
    profile_each (touch, profile, spe_touch) {
        struct data_place place = lending_place_of_touch(&lending, touch);
        const struct spe_instruction_record *code =
            place.is_lent ? profile_find(profile, spe_instruction, 2, touch->image, touch->address)
                          : NULL;
        if (!code)
            continue;
        struct spe_figures figures = take_touch(spe_figures_of(&rests[code - all.items]), touch);
        add_use(profile, place, code, &figures);
    }
    for (const struct spe_instruction_record *rest = rests; rest < rests + all.count; rest++)
        if (rest->loads || rest->stores)
            add_use(profile,
                    lending_own_place(lending_access(&lending, rest->image, rest->address, NO_ID)),
                    rest, spe_figures_of(rest));
    lending_close(&lending);
    free(rests);
}
