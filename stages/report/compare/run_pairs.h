/* Which runs only one of two nights has. */
#ifndef TRACEMILL_REPORT_COMPARE_RUN_PAIRS_H
#define TRACEMILL_REPORT_COMPARE_RUN_PAIRS_H

#include "pipeline/base/table.h"
#include "pipeline/base/words.h"
#include "pipeline/stream/profile.h"

struct run_pairs {
    struct words missing, added;
    struct table left_out; /* the names of both, if their figures are known */
    size_t common;
    const char *warning; /* why several runs are compared only as a whole; or NULL */
};

void run_pairs_find(struct run_pairs *pairs, const struct profile *before,
                    const struct profile *after);
/* "a, b, c and 2 more". Interned. */
const char *run_pairs_list(const struct words *names);
void run_pairs_free(struct run_pairs *pairs);

#endif
