#include "pipeline/analysis/spe_limits.h"

#include "pipeline/base/memory.h"

/* The least shift, from `shift` up, that leaves at most `most` distinct values of a sorted key. */
static uint64_t least_shift(const uint64_t *first, size_t count, size_t stride, uint64_t shift,
                            size_t most) {
    size_t words = stride / sizeof *first;
    for (shift = min_u64(shift, 63);; shift++) {
        size_t distinct = 1;
        for (size_t i = 1; i < count && distinct <= most; i++)
            distinct += first[i * words] >> shift != first[(i - 1) * words] >> shift;
        if (distinct <= most)
            return shift;
    }
}

static void coarsen_recording(struct spe_moment_slice moments, struct spe_cell_slice cells) {
    uint64_t time_shift = 0, address_shift = 0;
    slice_each (moment, moments)
        time_shift = max_u64(time_shift, moment->time_shift);
    time_shift = least_shift(&moments.items->time, moments.count, sizeof *moments.items, time_shift,
                             MOST_MOMENTS);
    slice_each (moment, moments) {
        moment->time = moment->time >> time_shift << time_shift;
        moment->time_shift = time_shift;
    }
    if (!cells.count)
        return;
    slice_each (cell, cells)
        address_shift = max_u64(address_shift, cell->address_shift);
    address_shift = least_shift(&cells.items->address, cells.count, sizeof *cells.items,
                                address_shift, MOST_CELL_ROWS);
    slice_each (cell, cells) {
        cell->time = cell->time >> time_shift << time_shift;
        cell->address = cell->address >> address_shift << address_shift;
        cell->address_shift = address_shift;
    }
}

void spe_coarsen(struct profile *profile) {
    profile_merge(profile);
    struct spe_moment_slice all = profile_all(profile, spe_moment);
    for (size_t first = 0; first < all.count;) {
        const char *recording = all.items[first].recording;
        struct spe_moment_slice moments = profile_match(profile, spe_moment, 1, recording);
        coarsen_recording(moments, profile_match(profile, spe_cell, 1, recording));
        first += moments.count;
    }
    profile->arrays[RECORD_SPE_MOMENT].merged = profile->arrays[RECORD_SPE_CELL].merged = 0;
    profile_merge(profile);
}

uint64_t spe_heat_floor(const size_t counts[HEAT_LEVELS], size_t most, uint64_t floor) {
    size_t kept = 0;
    for (uint64_t level = HEAT_LEVELS; level > floor; level--)
        if ((kept += counts[level - 1]) > most)
            return level;
    return floor;
}

static void trim(struct profile *profile, enum record_type type, size_t heat_offset, size_t most) {
    struct record_array *array = &profile->arrays[type];
    const struct field heat = {.offset = heat_offset};
    size_t size = record_layout(type)->size, counts[HEAT_LEVELS] = {0}, kept = 0;
    char *items = array->items;
    for (size_t i = 0; i < array->count; i++)
        counts[min_u64(*field_number(&heat, items + i * size), HEAT_LEVELS - 1)]++;
    const struct spe_floor_record *earlier = profile_find(profile, spe_floor, 1, type);
    uint64_t floor = spe_heat_floor(counts, most, earlier ? earlier->heat : 0);
    if (!floor)
        return;
    for (size_t i = 0; i < array->count; i++)
        if (*field_number(&heat, items + i * size) >= floor)
            memmove(items + kept++ * size, items + i * size, size);
    array->count = array->merged = kept;
    profile_add(profile, spe_floor, type, floor);
    profile_merge(profile);
}

void spe_trim(struct profile *profile) {
    trim(profile, RECORD_SPE_PAGE, offsetof(struct spe_page_record, heat), MOST_PAGES);
    trim(profile, RECORD_SPE_TOUCH, offsetof(struct spe_touch_record, heat), MOST_TOUCHES);
}

bool spe_most_misses_dropped(const struct profile *profile, enum record_type type, uint64_t *most) {
    const struct spe_floor_record *floor = profile_find(profile, spe_floor, 1, type);
    struct spe_heat_slice levels = profile_match(profile, spe_heat, 1, type);
    uint64_t unaccounted = 0;
    profile_each (mapping, profile, spe_mapping)
        unaccounted += mapping->samples;
    *most = 0;
    slice_each (level, levels) {
        unaccounted -= level->samples;
        *most += floor && level->heat < floor->heat ? level->misses : 0;
    }
    return !floor || !unaccounted;
}
