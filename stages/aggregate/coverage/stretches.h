/* A function's A64 instructions as facts for group_by(): which ran, and which could have been seen.
 */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_STRETCHES_H
#define TRACEMILL_AGGREGATE_COVERAGE_STRETCHES_H

#include "pipeline/analysis/group_by.h"
#include "pipeline/analysis/spans.h"
#include "pipeline/base/address_set.h"

/* Instructions in a row, each of which has these figures. */
struct stretch {
    const char *image;
    uint64_t address, instructions, width;
    uint64_t executed, hit, total, not_traced;
};

struct stretches {
    struct stretch *items;
    size_t count, capacity;
};

/* Replaces them with those of the function, up to `end`. */
void stretches_find(struct stretches *stretches, const struct function_record *function,
                    uint64_t end, const struct spans *ran, const struct address_set *traced);
struct facts stretches_as_facts(const struct stretches *stretches);

#endif
