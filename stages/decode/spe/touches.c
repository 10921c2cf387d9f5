#include "stages/decode/spe/touches.h"

#include "pipeline/stream/spe_figures.h"

/* These two decide each access's heat, so changing them changes what large profiles keep. */
enum { MISS_SCORE = 16, REPEATED_MISS_SCORE = 4096 };
/* Stands for the process of a line that is known by its physical address. */
#define PHYSICAL UINT64_MAX

static void add_touch(struct touch_tables *tables, const struct spe_touch_record *touch) {
    struct spe_touch_record *sum = sums_find(&tables->touches, first_time, touch);
    sum->first_time =
        sum->samples ? min_u64(sum->first_time, touch->first_time) : touch->first_time;
    sum->last_time = max_u64(sum->last_time, touch->last_time);
    touch_figures_add(touch_figures_of(sum), touch_figures_of(touch));
}

static void add_page(struct touch_tables *tables, const struct spe_page_record *page) {
    touch_figures_add(touch_figures_of(sums_find(&tables->pages, samples, page)),
                      touch_figures_of(page));
}

static void free_tables(struct touch_tables *tables) {
    sums_free(&tables->touches);
    sums_free(&tables->pages);
}

static void absorb(struct touch_store *store, const struct touch_tables *tables) {
    vec_each (touch, &tables->touches)
        if (touch->heat >= store->touch_floor)
            add_touch(&store->tables, touch);
    vec_each (page, &tables->pages)
        if (page->heat >= store->page_floor)
            add_page(&store->tables, page);
}

static void trim(struct touch_store *store) {
    size_t touches[HEAT_LEVELS] = {0}, pages[HEAT_LEVELS] = {0};
    struct touch_tables old = store->tables;
    vec_each (touch, &old.touches)
        touches[touch->heat]++;
    vec_each (page, &old.pages)
        pages[page->heat]++;
    store->touch_floor = spe_heat_floor(touches, MOST_TOUCHES, store->touch_floor);
    store->page_floor = spe_heat_floor(pages, MOST_PAGES, store->page_floor);
    store->tables = (struct touch_tables){0};
    absorb(store, &old);
    free_tables(&old);
}

static uint64_t level_of(uint64_t score) {
    return min_u64(63 - (uint64_t)__builtin_clzll(score), HEAT_LEVELS - 1);
}

static uint64_t page_heat(const struct activity *page) {
    return level_of(page->samples + (MISS_SCORE - 1) * page->misses);
}

/* A busy line has a record for each instruction and offset. Such hits must not crowd out the misses
 * of a line that keeps missing, but the hits on a line that is fought over belong with its misses.
 */
static uint64_t line_heat(const struct activity *line, bool has_missed) {
    bool is_prized = line->misses > 1 && (has_missed || line->misses * MISS_SCORE >= line->samples);
    return max_u64(page_heat(line), is_prized ? level_of(line->misses * REPEATED_MISS_SCORE) : 0);
}

static uint64_t misses_of(const struct spe_touch_record *touch) {
    return touch->l1d_miss | touch->llc_miss | touch->tlb_miss | touch->from_peer ? touch->samples
                                                                                  : 0;
}

static void note_level(struct heat_level *level, const struct spe_touch_record *touch,
                       const struct activity *activity) {
    level->samples += touch->samples;
    level->misses = max_u64(level->misses, misses_of(touch) ? activity->misses : 0);
}

/* A level of `stretch` has the most misses of any line or page that missed at that heat. */
static void add_levels(struct heat_level *sums, const struct heat_level *stretch) {
    uint64_t most = 0;
    for (size_t heat = 0; heat < HEAT_LEVELS; heat++) {
        sums[heat].samples += stretch[heat].samples;
        sums[heat].misses += max_u64(stretch[heat].misses, most) - most;
        most = max_u64(stretch[heat].misses, most);
    }
}

void touches_hand_in(struct touches *touches, struct touch_store *store) {
    struct heat_level touch_levels[HEAT_LEVELS] = {0}, page_levels[HEAT_LEVELS] = {0};
    struct touch_tables own = {0};
    VEC(const struct spe_touch_record *) kept = {0};
    uint64_t touch_floor = store->touch_floor, page_floor = store->page_floor;
    vec_each (waiting, &touches->waiting) {
        struct spe_touch_record *touch = &waiting->record;
        const struct activity *line = &touches->lines.items[waiting->line],
                              *page = &touches->pages.items[waiting->page];
        touch->heat = line_heat(line, misses_of(touch));
        note_level(&touch_levels[touch->heat], touch, line);
        note_level(&page_levels[page_heat(page)], touch, page);
        if (touch->heat >= touch_floor)
            vec_push(&kept, touch);
        if (page_heat(page) < page_floor)
            continue;
        struct spe_page_record *sum =
            sums_at(&own.pages, samples, table_key(touch->recording), touch->pid,
                    page->block << DATA_PAGE_SHIFT, table_key(touch->path), page_heat(page));
        touch_figures_add(touch_figures_of(sum), touch_figures_of(touch));
    }
    pthread_mutex_lock(&store->lock);
    add_levels(store->touch_levels, touch_levels);
    add_levels(store->page_levels, page_levels);
    vec_each (touch, &kept)
        if ((*touch)->heat >= store->touch_floor)
            add_touch(&store->tables, *touch);
    absorb(store, &own);
    if (store->tables.touches.count > MOST_TOUCHES || store->tables.pages.count > MOST_PAGES)
        trim(store);
    pthread_mutex_unlock(&store->lock);
    vec_free(&kept);
    free_tables(&own);
    touches->waiting.count = 0;
    sums_clear(&touches->lines);
    sums_clear(&touches->pages);
}

void touches_add(struct touches *touches, const struct spe_touch_record *touch) {
    uint64_t physical_line = touch->physical_address >> CACHE_LINE_SHIFT;
    struct activity *line =
                        sums_at(&touches->lines, samples, physical_line ? PHYSICAL : touch->pid,
                                physical_line ? physical_line : touch->start >> CACHE_LINE_SHIFT),
                    *page = sums_at(&touches->pages, samples, touch->pid,
                                    touch->start >> DATA_PAGE_SHIFT);
    line->samples += touch->samples;
    page->samples += touch->samples;
    line->misses += misses_of(touch);
    page->misses += misses_of(touch);
    vec_push(&touches->waiting,
             (struct waiting_touch){*touch, (uint32_t)(line - touches->lines.items),
                                    (uint32_t)(page - touches->pages.items)});
}

void touches_free(struct touches *touches) {
    vec_free(&touches->waiting);
    sums_free(&touches->lines);
    sums_free(&touches->pages);
}

static void write_levels(enum record_type type, const struct heat_level *levels,
                         struct profile *out) {
    for (size_t heat = 0; heat < HEAT_LEVELS; heat++)
        if (levels[heat].samples)
            profile_add(out, spe_heat, type, heat, levels[heat].samples, levels[heat].misses);
}

void touch_store_write(const struct touch_store *store, struct profile *out) {
    vec_each (touch, &store->tables.touches)
        profile_put(out, RECORD_SPE_TOUCH, touch);
    vec_each (page, &store->tables.pages)
        profile_put(out, RECORD_SPE_PAGE, page);
    write_levels(RECORD_SPE_TOUCH, store->touch_levels, out);
    write_levels(RECORD_SPE_PAGE, store->page_levels, out);
    if (store->touch_floor)
        profile_add(out, spe_floor, RECORD_SPE_TOUCH, store->touch_floor);
    if (store->page_floor)
        profile_add(out, spe_floor, RECORD_SPE_PAGE, store->page_floor);
}

void touch_store_free(struct touch_store *store) {
    free_tables(&store->tables);
}
