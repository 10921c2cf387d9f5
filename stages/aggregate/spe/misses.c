#include "stages/aggregate/spe/misses.h"

#include "pipeline/analysis/group_by.h"
#include "pipeline/analysis/spe_limits.h"
#include "pipeline/stream/spe_figures.h"
#include "stages/aggregate/spe/data_uses.h"

static void derive(struct profile *profile, unsigned keys) {
    struct groups groups =
        group_by(profile, group_facts(profile, RECORD_SPE_INSTRUCTION, NULL), keys);
    vec_each (group, &groups) {
        const struct place *at = &group->place;
        const struct spe_figures *sum = spe_figures_of((struct spe_instruction_record *)group->sum);
        if (keys <= BY_IMAGE)
            profile_add_figures(profile, spe_total, sum, at->image);
        else if (at->function)
            profile_add_figures(profile, spe_function, sum, at->image, at->function->address);
        else if (at->line)
            profile_add_figures(profile, spe_line, sum, at->file, at->line, keys == BY_CALL_SITE);
    }
    groups_free(&groups);
}

void derive_misses(struct profile *profile) {
    static const unsigned keys[] = {0, BY_IMAGE, BY_FUNCTION, BY_LINE, BY_CALL_SITE};
    if (!profile_all(profile, spe_instruction).count)
        return;
    spe_coarsen(profile);
    spe_trim(profile);
    derive_data_uses(profile);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        derive(profile, keys[i]);
    profile_merge(profile);
}
