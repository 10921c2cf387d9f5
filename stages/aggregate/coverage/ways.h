/* Where in the source a way out of a branch leads. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_WAYS_H
#define TRACEMILL_AGGREGATE_COVERAGE_WAYS_H

#include "stages/aggregate/coverage/image_tally.h"

struct way {
    uint64_t line, column; /* the next place in the branch's own function; 0 if it leaves that */
    uint64_t next_branch;  /* one that it reaches before any other place; or else 0 */
};

struct way way_follow(const struct routine *routine, const struct fork *fork, uint64_t address);
/* Orders the ways alike in every copy: on through the text, then back, then out. */
int way_compare(const struct fork *fork, const struct way *left, const struct way *right);

#endif
