#include "pipeline/base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_ON_HUGE_PAGES = 4 << 20 };

static void *checked(void *memory) {
    if (!memory) {
        fputs("tracemill: out of memory; free some, or lower --jobs\n", stderr);
        _Exit(1);
    }
    return memory;
}

/* Taking a large table page by page costs as much as filling it. The advice covers all of the
 * block's mapping, which realloc() can then still move whole. */
static void *on_huge_pages(void *memory, size_t size) {
    if (size >= LEAST_ON_HUGE_PAGES) {
        size_t before = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - before, before + malloc_usable_size(memory), MADV_HUGEPAGE);
    }
    return memory;
}

void *memory_zeroed(size_t count, size_t size) {
    return on_huge_pages(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *memory_resize(void *memory, size_t count, size_t size) {
    return on_huge_pages(checked(reallocarray(memory, count ? count : 1, size ? size : 1)),
                         count * size);
}

void *memory_aligned(size_t alignment, size_t size) {
    return checked(aligned_alloc(alignment, size));
}

void *memory_copy(const void *source, size_t size) {
    void *copy = memory_resize(NULL, size, 1);
    return size ? memcpy(copy, source, size) : copy;
}

void *memory_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    *capacity = max_u64(max_u64(*capacity * 2, needed), 4);
    return memory_resize(items, *capacity, size);
}

void memory_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, size, compare);
}

size_t memory_rank(const void *items, size_t count, size_t size, size_t key_offset, uint64_t key) {
    /* The steps do not depend on the key, so there is no branch to mispredict. */
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        uint64_t found;
        memcpy(&found, (const char *)items + (low + half) * size + key_offset, sizeof found);
        low += found <= key ? count - half : 0;
        count = half;
    }
    return low;
}

int compare_leading_u64(const void *left, const void *right) {
    return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}
