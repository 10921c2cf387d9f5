/* A workload of five functions, in which a slowdown can be planted.
 * Usage: slowdown ROUNDS ALL HASH. The last two are the work of every function, and that of
 * hash() beyond it, in percent. */
#include <stdint.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

enum { SLOTS = 1 << 15, KEYS = 64 };

static uint32_t slots[SLOTS];
static uint64_t state = 88172645463325252;

static inline uint64_t draw(void) {
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

APART static uint64_t hash(long steps) {
    uint64_t sum = 14695981039346656037U;
    for (long i = 0; i < steps; i++)
        sum = (sum ^ slots[i % SLOTS]) * 1099511628211;
    return sum;
}

APART static uint64_t chase(long steps) {
    uint32_t at = 0;
    for (long i = 0; i < steps; i++)
        at = (slots[at] + (uint32_t)i) % SLOTS;
    return at;
}

APART static uint64_t sort(long batches) {
    uint64_t keys[KEYS] = {0};
    for (long batch = 0; batch < batches; batch++)
        for (int count = 0; count < KEYS; count++) {
            uint64_t key = draw();
            int at = count;
            for (; at && keys[at - 1] > key; at--)
                keys[at] = keys[at - 1];
            keys[at] = key;
        }
    return keys[0];
}

APART static uint64_t divide(long steps) {
    uint64_t rest = draw();
    for (long i = 1; i <= steps; i++)
        rest = (rest * 31 + 7) % (uint64_t)(i + 1000003);
    return rest;
}

APART static uint64_t integrate(long steps) {
    double area = 0;
    for (long i = 0; i < steps; i++)
        area = area * 0.999 + (double)i;
    return (uint64_t)area;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    long rounds = strtol(argv[1], NULL, 10), work = strtol(argv[2], NULL, 10) * 6000 / rounds,
         more = strtol(argv[3], NULL, 10);
    for (int i = 0; i < SLOTS; i++)
        slots[i] = (uint32_t)draw();
    uint64_t sum = 0;
    for (long round = 0; round < rounds; round++)
        sum += hash(work * more * 3 / 4) + chase(work * 16) + sort(work / 30) + divide(work * 6) +
               integrate(work * 25);
    return sum == 1;
}
