#include "stages/decode/spe/touches.h"

#include "pipeline/analysis/spe_limits.h"
#include "pipeline/stream/spe_figures.h"

/* These two decide each access's heat, so changing them changes what large profiles keep. */
enum { STRETCH_ACCESSES = 8192, MISS_SCORE = 16 };
enum { WORKER_RECORDS = 16384 };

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

void touches_hand_in(struct touches *touches, struct touch_store *store) {
    pthread_mutex_lock(&store->lock);
    absorb(store, &touches->tables);
    if (store->tables.touches.count > MOST_TOUCHES || store->tables.pages.count > MOST_PAGES)
        trim(store);
    pthread_mutex_unlock(&store->lock);
    sums_clear(&touches->tables.touches);
    sums_clear(&touches->tables.pages);
}

static uint64_t heat_of(const struct activity *activity) {
    return 63 - (uint64_t)__builtin_clzll(activity->score);
}

void touches_end_stretch(struct touches *touches, struct touch_store *store) {
    uint64_t touch_floor = store->touch_floor, page_floor = store->page_floor;
    struct touch_tables *tables = &touches->tables;
    vec_each (waiting, &touches->stretch) {
        struct spe_touch_record *touch = &waiting->record;
        const struct activity *page = &touches->pages.items[waiting->page];
        touch->heat = heat_of(&touches->lines.items[waiting->line]);
        if (touch->heat >= touch_floor)
            add_touch(tables, touch);
        if (heat_of(page) < page_floor)
            continue;
        struct spe_page_record *sum =
            sums_at(&tables->pages, samples, table_key(touch->recording), touch->pid,
                    page->block << DATA_PAGE_SHIFT, table_key(touch->path), heat_of(page));
        touch_figures_add(touch_figures_of(sum), touch_figures_of(touch));
    }
    touches->stretch.count = 0;
    sums_clear(&touches->lines);
    sums_clear(&touches->pages);
    if (tables->touches.count + tables->pages.count > WORKER_RECORDS)
        touches_hand_in(touches, store);
}

void touches_add(struct touches *touches, struct touch_store *store,
                 const struct spe_touch_record *touch) {
    uint64_t score =
        touch->l1d_miss | touch->llc_miss | touch->tlb_miss | touch->from_peer ? MISS_SCORE : 1;
    struct activity *line = sums_at(&touches->lines, score, touch->pid,
                                    touch->start >> CACHE_LINE_SHIFT),
                    *page = sums_at(&touches->pages, score, touch->pid,
                                    touch->start >> DATA_PAGE_SHIFT);
    line->score += score;
    page->score += score;
    vec_push(&touches->stretch,
             (struct waiting_touch){*touch, (uint32_t)(line - touches->lines.items),
                                    (uint32_t)(page - touches->pages.items)});
    if (touches->stretch.count == STRETCH_ACCESSES)
        touches_end_stretch(touches, store);
}

void touches_free(struct touches *touches) {
    vec_free(&touches->stretch);
    sums_free(&touches->lines);
    sums_free(&touches->pages);
    free_tables(&touches->tables);
}

void touch_store_write(const struct touch_store *store, struct profile *out) {
    vec_each (touch, &store->tables.touches)
        profile_put(out, RECORD_SPE_TOUCH, touch);
    vec_each (page, &store->tables.pages)
        profile_put(out, RECORD_SPE_PAGE, page);
    if (store->touch_floor)
        profile_add(out, spe_floor, RECORD_SPE_TOUCH, store->touch_floor);
    if (store->page_floor)
        profile_add(out, spe_floor, RECORD_SPE_PAGE, store->page_floor);
}

void touch_store_free(struct touch_store *store) {
    free_tables(&store->tables);
}
