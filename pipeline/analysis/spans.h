/* An image's RANGE records, which may overlap, as runs of instructions that each have one count. */
#ifndef TRACEMILL_ANALYSIS_SPANS_H
#define TRACEMILL_ANALYSIS_SPANS_H

#include "pipeline/base/memory.h"
#include "pipeline/stream/profile.h"

struct span {
    uint64_t address, end, width, count;
};

/* In order of address. */
struct spans {
    struct span *items;
    size_t count, capacity;
};

/* The caller frees the result with vec_free(). */
struct spans spans_of_image(const struct profile *profile, const char *image);

/* The same for each figure of some TIMING records of one image. */
struct timing_spans {
    struct spans millicycles, timed;
};

struct timing_spans spans_of_timings(struct timing_slice timings);
void timing_spans_free(struct timing_spans *spans);

/* How often the instruction that starts at `address` ran. */
uint64_t spans_count_at(const struct spans *spans, uint64_t address);

/* Borrows those that meet [start, end). */
struct spans spans_within(const struct spans *spans, uint64_t start, uint64_t end);
/* The instructions that start in [start, end), each time they ran. */
uint64_t spans_executed(const struct spans *spans, uint64_t start, uint64_t end);

/* How many instructions of that width, from `address` on, start below `limit`. */
static inline uint64_t instructions_below(uint64_t address, uint64_t width, uint64_t limit) {
    return limit > address ? (limit - address - 1) / width + 1 : 0;
}

#endif
