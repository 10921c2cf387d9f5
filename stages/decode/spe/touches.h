/* Sums accesses by address and by page, under the caps of spe_limits.h. */
#ifndef TRACEMILL_DECODE_SPE_TOUCHES_H
#define TRACEMILL_DECODE_SPE_TOUCHES_H

#include "pipeline/stream/profile.h"
#include "stages/decode/spe/sums.h"

#include <pthread.h>
#include <stdatomic.h>

struct touch_tables {
    SUMS(struct spe_touch_record) touches;
    SUMS(struct spe_page_record) pages;
};

/* What all workers have handed in. Zero all but the lock to start. */
struct touch_store {
    pthread_mutex_t lock;
    struct touch_tables tables;
    _Atomic uint64_t touch_floor, page_floor;
};

/* How busy a cache line or a page is in the current stretch of accesses. */
struct activity {
    uint64_t pid, block; /* the number of the line or page */
    uint64_t score;
};

/* An access whose heat is known only when its stretch ends. */
struct waiting_touch {
    struct spe_touch_record record;
    uint32_t line, page; /* indices into `lines` and `pages` */
};

/* One worker's. A zeroed one is empty. */
struct touches {
    VEC(struct waiting_touch) stretch;
    SUMS(struct activity) lines, pages;
    struct touch_tables tables;
};

/* `touch` is one access, with interned strings. Its heat is set later. */
void touches_add(struct touches *touches, struct touch_store *store,
                 const struct spe_touch_record *touch);
/* Call at the end of each fragment. */
void touches_end_stretch(struct touches *touches, struct touch_store *store);
void touches_hand_in(struct touches *touches, struct touch_store *store);
void touches_free(struct touches *touches);

void touch_store_write(const struct touch_store *store, struct profile *out);
void touch_store_free(struct touch_store *store);

#endif
