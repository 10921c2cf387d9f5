#include "pipeline/analysis/run_set.h"

bool run_set_join(uint8_t *set, struct bytes more) {
    uint64_t gained = 0;
    size_t at = 0;
    for (; at + sizeof gained <= more.size; at += sizeof gained) {
        uint64_t had, added;
        memcpy(&had, set + at, sizeof had);
        memcpy(&added, more.data + at, sizeof added);
        gained |= added & ~had;
        had |= added;
        memcpy(set + at, &had, sizeof had);
    }
    for (; at < more.size; at++) {
        gained |= more.data[at] & ~(uint64_t)set[at];
        set[at] |= more.data[at];
    }
    return gained;
}

size_t run_set_count(struct bytes set) {
    size_t count = 0;
    for (size_t at = 0; at < set.size; at++)
        count += (size_t)__builtin_popcount(set.data[at]);
    return count;
}

size_t run_set_next(struct bytes set, size_t run) {
    for (; run / 8 < set.size; run = (run | 7) + 1) {
        unsigned bits = (unsigned)set.data[run / 8] >> run % 8;
        if (bits)
            return run + (size_t)__builtin_ctz(bits);
    }
    return NO_RUN;
}
