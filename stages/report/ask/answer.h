/* A profile's figures, added up into one row for each value of a question's keys. */
#ifndef TRACEMILL_REPORT_ASK_ANSWER_H
#define TRACEMILL_REPORT_ASK_ANSWER_H

#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"
#include "stages/report/ask/question.h"
#include "stages/report/model/measures.h"

/* "Children" take in the callees, as perf's do. */
enum sum {
    SUM_NONE,
    SUM_INSTRUCTIONS,
    SUM_CHILDREN_INSTRUCTIONS,
    SUM_CYCLES,
    SUM_CHILDREN_CYCLES,
    SUM_TIMED,
    SUM_RUNS,
    SUM_CALLS,
    SUM_LINES_HIT,
    SUM_LINES,
    SUM_LINES_MISSED,
    SUM_BRANCHES_HIT,
    SUM_BRANCHES,
    SUM_SAMPLES,
    SUM_PERIOD,
    SUM_CHILDREN_SAMPLES,
    SUM_CHILDREN_PERIOD,
    SUM_SPE_SAMPLES,
    SUM_FILTERED,
    SUM_LATENCY,
    SUM_ISSUE_LATENCY,
    SUM_LOAD_LATENCY,
    SUM_LOADS,
    SUM_STORES,
    SUM_L1D_MISS,
    SUM_L1D_ACCESS,
    SUM_LLC_MISS,
    SUM_TLB_MISS,
    SUM_BRANCH_MISS,
    SUM_REMOTE_ACCESS,
    SUM_COUNT
};

struct row {
    const char *labels[KEY_COUNT]; /* in the order of the question's keys */
    double sums[SUM_COUNT];
};

struct answer {
    struct question *question;
    const struct profile *profile;
    struct measure_choice sampled; /* its `measure` is NULL without a sampled event */
    VEC(struct row) rows;
    uint64_t known; /* a bit for each sum that the profile has by these keys */

    struct table branches; /* a tree of the rows' labels, whose leaves are row numbers */
    const char *run;       /* whose facts are being added */
    double weight;         /* of those facts */
};

/* NULL if there is no such row. The labels are interned. */
const struct row *answer_find(const struct answer *answer, const char *const *labels);
/* Adds the row if it is new. */
size_t answer_row_of(struct answer *answer, const char *const *labels);
void answer_free(struct answer *answer);

static inline bool answer_knows(const struct answer *answer, enum sum sum) {
    return answer->known >> sum & 1;
}

#endif
