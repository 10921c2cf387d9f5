/* An image's RANGE records, which may overlap, as runs of instructions that each have one count. */
#ifndef TRACEMILL_REPORT_MODEL_SPANS_H
#define TRACEMILL_REPORT_MODEL_SPANS_H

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
/* How often the instruction that starts at `address` ran. */
uint64_t spans_count_at(const struct spans *spans, uint64_t address);

#endif
