#include "stages/decode/spe/time_buckets.h"

#include "pipeline/base/table.h"

void time_buckets_init(struct time_buckets *buckets, const char *recording) {
    *buckets = (struct time_buckets){recording, LEAST_TIME_SHIFT, CACHE_LINE_SHIFT};
}

static void settle(struct time_buckets *buckets) {
    struct profile *settled = &buckets->settled;
    vec_each (bucket, &buckets->sums) {
        bucket->time_shift = buckets->time_shift;
        profile_put(settled, RECORD_SPE_MOMENT, bucket);
    }
    vec_each (cell, &buckets->cells) {
        cell->address_shift = buckets->address_shift;
        profile_put(settled, RECORD_SPE_CELL, cell);
    }
    sums_clear(&buckets->sums);
    sums_clear(&buckets->cells);
    spe_coarsen(settled);
    profile_each (bucket, settled, spe_moment)
        buckets->time_shift = bucket->time_shift;
    profile_each (cell, settled, spe_cell)
        buckets->address_shift = cell->address_shift;
}

void time_buckets_add(struct time_buckets *buckets, uint64_t time,
                      const struct spe_figures *figures) {
    uint64_t start = time >> buckets->time_shift << buckets->time_shift;
    spe_figures_add(
        spe_figures_of(sums_at(&buckets->sums, time_shift, table_key(buckets->recording), start)),
        figures);
    if (time_buckets_are_crowded(buckets))
        settle(buckets);
}

void time_buckets_add_miss(struct time_buckets *buckets, uint64_t time, uint64_t address) {
    sums_at(&buckets->cells, address_shift, table_key(buckets->recording),
            address >> buckets->address_shift << buckets->address_shift,
            time >> buckets->time_shift << buckets->time_shift)
        ->count++;
}

void time_buckets_write(struct time_buckets *buckets, struct profile *out) {
    settle(buckets);
    profile_absorb(out, &buckets->settled);
}

void time_buckets_free(struct time_buckets *buckets) {
    sums_free(&buckets->sums);
    sums_free(&buckets->cells);
    profile_free(&buckets->settled);
}
