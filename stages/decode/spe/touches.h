/* Sums accesses by address and by page, under the caps of spe_limits.h. */
#ifndef TRACEMILL_DECODE_SPE_TOUCHES_H
#define TRACEMILL_DECODE_SPE_TOUCHES_H

#include "pipeline/analysis/spe_limits.h"
#include "stages/decode/spe/sums.h"

#include <pthread.h>

struct touch_tables {
    SUMS(struct spe_touch_record) touches;
    SUMS(struct spe_page_record) pages;
};

/* One level of a table's heat. See the SPE_HEAT record. */
struct heat_level {
    uint64_t samples, misses;
};

/* What all workers have handed in. Zero all but the lock to start. */
struct touch_store {
    pthread_mutex_t lock;
    struct touch_tables tables;
    _Atomic uint64_t touch_floor, page_floor;
    struct heat_level touch_levels[HEAT_LEVELS], page_levels[HEAT_LEVELS];
};

/* How busy a cache line or a page is in the current stretch. */
struct activity {
    uint64_t pid, block; /* the number of the line or page */
    uint64_t samples, misses;
};

/* Accesses whose heat is known only when their stretch ends. */
struct waiting_touch {
    struct spe_touch_record record;
    uint32_t line, page; /* indices into `lines` and `pages` */
};

/* One worker's current stretch. A zeroed one is empty. */
struct touches {
    VEC(struct waiting_touch) waiting;
    SUMS(struct activity) lines, pages;
};

/* Either each of the touch's accesses missed something, or none did. Its strings are interned. */
void touches_add(struct touches *touches, const struct spe_touch_record *touch);
/* Ends the stretch. */
void touches_hand_in(struct touches *touches, struct touch_store *store);
void touches_free(struct touches *touches);

void touch_store_write(const struct touch_store *store, struct profile *out);
void touch_store_free(struct touch_store *store);

#endif
