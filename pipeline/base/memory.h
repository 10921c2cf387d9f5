/* Allocation and growable arrays. Running out of memory ends the process: no stage can go on. */
#ifndef TRACEMILL_BASE_MEMORY_H
#define TRACEMILL_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Returns zeroed memory, never NULL. */
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/* Not zeroed. `size` is a multiple of `alignment`. */
void *memory_aligned(size_t alignment, size_t size) __attribute__((returns_nonnull));
void *memory_copy(const void *source, size_t size) __attribute__((returns_nonnull));
/* Doubles `*capacity` until it holds `needed` elements. */
void *memory_grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

/* A zeroed VEC is empty. Growing it moves its items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    } /* NOLINT(bugprone-macro-parentheses) */
#define vec_reserve(vec, needed)                                                                   \
    ((vec)->items && (needed) <= (vec)->capacity                                                   \
         ? (void)0                                                                                 \
         : (void)((vec)->items =                                                                   \
                      memory_grow((vec)->items, &(vec)->capacity, needed, sizeof *(vec)->items)))
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count] = (__VA_ARGS__)),       \
     (void)(vec)->count++)
#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
#define vec_free(vec)                                                                              \
    (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))
#define vec_sort(vec, compare)                                                                     \
    memory_sort((vec)->items, (vec)->count, sizeof *(vec)->items, compare)
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declared name */
#define vec_each(item, vec)                                                                        \
    for (__typeof__(&*(vec)->items) item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* qsort() that accepts an empty array at NULL. */
void memory_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *, const void *));

/* In an array sorted by the uint64_t at `key_offset`, how many items have a key of at most `key`.
 */
size_t memory_rank(const void *items, size_t count, size_t size, size_t key_offset, uint64_t key);
#define vec_rank(vec, field, key)                                                                  \
    memory_rank((vec)->items, (vec)->count, sizeof *(vec)->items,                                  \
                offsetof(__typeof__(*(vec)->items), field), key)

static inline int compare_u64(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

/* For qsort(): orders items whose first member is a uint64_t. */
int compare_leading_u64(const void *left, const void *right);

static inline uint64_t min_u64(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

static inline uint64_t max_u64(uint64_t left, uint64_t right) {
    return left > right ? left : right;
}

/* The end of a span whose size came from input, held at the top of the address space. */
static inline uint64_t span_end(uint64_t start, uint64_t size) {
    return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}

#endif
