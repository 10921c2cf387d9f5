#include "pipeline/base/address_set.h"

void address_set_add(struct address_set *set, uint64_t start, uint64_t end) {
    if (start >= end)
        return;
    struct address_span *last = set->count ? vec_last(set) : NULL;
    if (last && start >= last->start && start <= last->end)
        last->end = max_u64(last->end, end);
    else
        vec_push(set, (struct address_span){start, end});
}

void address_set_join(struct address_set *set) {
    vec_sort(set, compare_leading_u64);
    size_t count = set->count;
    set->count = 0;
    for (size_t i = 0; i < count; i++)
        address_set_add(set, set->items[i].start, set->items[i].end);
}

bool address_set_meets(const struct address_set *set, uint64_t start, uint64_t end) {
    size_t before = start < end ? vec_rank(set, start, end - 1) : 0;
    return before && set->items[before - 1].end > start;
}

bool address_set_covers(const struct address_set *set, uint64_t start, uint64_t end) {
    size_t before = vec_rank(set, start, start);
    return before && set->items[before - 1].end >= end;
}
