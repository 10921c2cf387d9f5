/* A program of this folder logs its objects, so that the type at each address is known.
 * usage: PROGRAM LOG SCALE */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A count of 0 says that `type` is a member of `outer`, at the offset `start`. */
static struct logged {
    uintptr_t start;
    size_t size, count;
    char type[12], outer[12];
} logged[400000];
static size_t logged_count;
static uint64_t seed = 1;

static void *log_objects(void *start, size_t size, size_t count, const char *type,
                         const char *outer) {
    struct logged *entry = &logged[logged_count++];
    entry->start = (uintptr_t)start, entry->size = size, entry->count = count;
    strncpy(entry->type, type, sizeof entry->type - 1);
    strncpy(entry->outer, outer, sizeof entry->outer - 1);
    return start;
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
#define LOG_MEMBER(outer, member, type)                                                            \
    log_objects((void *)offsetof(outer, member), sizeof(type), 0, #type, #outer)
/* NOLINTEND(performance-no-int-to-ptr) */

static int write_log(const char *path) {
    FILE *log = fopen(path, "w");
    fwrite(logged, sizeof *logged, logged_count, log);
    return fclose(log);
}

static uint64_t draw(void) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return seed >> 33;
}

#define APART __attribute__((noinline)) static
