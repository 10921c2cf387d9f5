#include "stages/decode/spe/sums.h"

/* With slots this sparse, a look-up seldom has to probe twice. */
enum { SLOTS_PER_ITEM = 4, FIRST_SIZE = 64 };

static void enter(struct sums *sums, struct sums_shape shape, size_t item) {
    size_t at = sums_hash(sums->items + item * shape.size, shape.key_size),
           mask = sums->index.size - 1;
    while (sums->index.slots[at & mask])
        at++;
    sums->index.slots[at & mask] = (uint32_t)item + 1;
}

void *sums_add(struct sums *sums, struct sums_shape shape, const void *key) {
    if (sums->count * SLOTS_PER_ITEM >= sums->index.size) {
        free(sums->index.slots);
        sums->index.size = max_u64(2 * sums->index.size, FIRST_SIZE);
        sums->index.slots = memory_zeroed(sums->index.size, sizeof *sums->index.slots);
        for (size_t i = 0; i < sums->count; i++)
            enter(sums, shape, i);
    }
    if (sums->count == sums->capacity)
        sums->items = memory_grow(sums->items, &sums->capacity, sums->count + 1, shape.size);
    char *item = memcpy(sums->items + sums->count * shape.size, key, shape.key_size);
    memset(item + shape.key_size, 0, shape.size - shape.key_size);
    enter(sums, shape, sums->count++);
    return item;
}

void sums_empty(struct sums *sums) {
    if (sums->index.size > FIRST_SIZE * (sums->count + 1)) {
        free(sums->index.slots);
        sums->index = (struct sums_index){0};
    } else if (sums->index.slots) {
        memset(sums->index.slots, 0, sums->index.size * sizeof *sums->index.slots);
    }
    sums->count = 0;
}
