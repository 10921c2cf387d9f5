/* A stable sort that costs one comparison for each item where the items are in order already, and
 * moves only those that are out of place. */
#ifndef TRACEMILL_BASE_MERGE_SORT_H
#define TRACEMILL_BASE_MERGE_SORT_H

#include <stddef.h>

/* The first `sorted` items are known to be in order. */
void merge_sort(void *items, size_t count, size_t size, size_t sorted,
                int (*compare)(const void *, const void *));

#endif
