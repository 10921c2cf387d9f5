#include "stages/decode/spe/moments.h"

#include "pipeline/base/table.h"
#include "pipeline/stream/spe_limits.h"

/* Tables this many times too large always widen a span, so they are settled only a few times. */
enum { SLACK = 2 };

void moments_init(struct moments *moments, const char *recording) {
    *moments = (struct moments){recording, LEAST_TIME_SHIFT, CACHE_LINE_SHIFT};
}

static void settle(struct moments *moments) {
    struct profile *settled = &moments->settled;
    vec_each (moment, &moments->moments) {
        moment->time_shift = moments->time_shift;
        profile_put(settled, RECORD_SPE_MOMENT, moment);
    }
    vec_each (cell, &moments->cells) {
        cell->address_shift = moments->address_shift;
        profile_put(settled, RECORD_SPE_CELL, cell);
    }
    sums_clear(&moments->moments);
    sums_clear(&moments->cells);
    spe_coarsen(settled);
    profile_each (moment, settled, spe_moment)
        moments->time_shift = moment->time_shift;
    profile_each (cell, settled, spe_cell)
        moments->address_shift = cell->address_shift;
}

bool moments_are_crowded(const struct moments *moments) {
    return moments->moments.count > (size_t)SLACK * MOST_MOMENTS ||
           moments->cells.count > (size_t)SLACK * MOST_MOMENTS * MOST_CELL_ROWS;
}

void moments_add(struct moments *moments, uint64_t time, const struct spe_figures *figures) {
    uint64_t start = time >> moments->time_shift << moments->time_shift;
    spe_figures_add(spe_figures_of(sums_at(&moments->moments, time_shift,
                                           table_key(moments->recording), start)),
                    figures);
    if (moments_are_crowded(moments))
        settle(moments);
}

void moments_add_miss(struct moments *moments, uint64_t time, uint64_t address) {
    sums_at(&moments->cells, address_shift, table_key(moments->recording),
            address >> moments->address_shift << moments->address_shift,
            time >> moments->time_shift << moments->time_shift)
        ->count++;
}

void moments_write(struct moments *moments, struct profile *out) {
    settle(moments);
    profile_absorb(out, &moments->settled);
}

void moments_free(struct moments *moments) {
    sums_free(&moments->moments);
    sums_free(&moments->cells);
    profile_free(&moments->settled);
}
