#include "pipeline/base/merge_sort.h"

#include "pipeline/base/memory.h"

#include <string.h>

struct sorting {
    char **order, **spare;
    size_t sorted;
    int (*compare)(const void *, const void *);
};

static void merge(const struct sorting *sorting, size_t first, size_t middle, size_t end) {
    char **order = sorting->order;
    /* Those at the left that stay where they are, found in doubling steps from the middle. */
    size_t step = 1;
    while (step < middle - first && sorting->compare(order[middle - step - 1], order[middle]) > 0)
        step *= 2;
    first = middle - min_u64(step, middle - first);
    char **left = memcpy(sorting->spare, order + first, (middle - first) * sizeof *order),
         **left_end = left + (middle - first), **to = order + first;
    for (size_t right = middle; left < left_end;)
        *to++ = right < end && sorting->compare(*left, order[right]) > 0 ? order[right++] : *left++;
}

static void sort(const struct sorting *sorting, size_t first, size_t end) {
    if (end - first < 2 || end <= sorting->sorted)
        return;
    size_t middle = first < sorting->sorted ? sorting->sorted : first + (end - first) / 2;
    sort(sorting, first, middle);
    sort(sorting, middle, end);
    if (sorting->compare(sorting->order[middle - 1], sorting->order[middle]) > 0)
        merge(sorting, first, middle, end);
}

/* Follows each cycle of the permutation, so that no second array is needed. */
static void rearrange(char *items, size_t count, size_t size, char **order) {
    char *held = memory_resize(NULL, 1, size);
    for (size_t start = 0; start < count; start++) {
        char *origin = items + start * size, *hole = origin;
        if (order[start] == origin)
            continue;
        memcpy(held, origin, size);
        for (size_t at = start; hole;) {
            char *from = order[at];
            order[at] = memcpy(hole, from == origin ? held : from, size);
            hole = from == origin ? NULL : from;
            at = (size_t)(from - items) / size;
        }
    }
    free(held);
}

void merge_sort(void *items, size_t count, size_t size, size_t sorted,
                int (*compare)(const void *, const void *)) {
    struct sorting sorting = {memory_resize(NULL, count, sizeof(char *)),
                              memory_resize(NULL, count, sizeof(char *)), sorted, compare};
    for (size_t i = 0; i < count; i++)
        sorting.order[i] = (char *)items + i * size;
    sort(&sorting, 0, count);
    free(sorting.spare);
    rearrange(items, count, size, sorting.order);
    free(sorting.order);
}
