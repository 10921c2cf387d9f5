/* How often each address of one image ran, from ranges that may overlap. */
#ifndef TRACEMILL_ANALYSIS_EXECUTION_H
#define TRACEMILL_ANALYSIS_EXECUTION_H

#include "pipeline/base/memory.h"
#include "pipeline/stream/profile.h"

/* Holds from its address to that of the next step. */
struct step {
    uint64_t address, count;
    uint64_t density;         /* instructions executed for each four bytes */
    uint64_t executed_before; /* at all lower addresses */
};

struct execution {
    VEC(struct step) steps;
    size_t recent; /* the step that the last question ended on */
};

/* The ranges are in order of address. */
void execution_sum(struct execution *execution, struct range_slice ranges);
void execution_free(struct execution *execution);

/* Quickest when asked in order of address. */
uint64_t execution_count_at(struct execution *execution, uint64_t address);
/* Instructions in [start, end), each time they ran. */
uint64_t execution_between(struct execution *execution, uint64_t start, uint64_t end);

#endif
