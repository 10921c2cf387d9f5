/* The kinds of record that answers come from. Each adds nothing unless it has all the keys that the
 * question needs. */
#ifndef TRACEMILL_REPORT_ASK_SOURCES_H
#define TRACEMILL_REPORT_ASK_SOURCES_H

#include "pipeline/analysis/group_by.h"
#include "stages/report/ask/answer.h"

#define NO_ROW SIZE_MAX

/* `facts` are the answer's profile, or one run's part of it. */
void sources_add_places(struct answer *answer, const struct profile *facts);
void sources_add_calls(struct answer *answer, const struct profile *facts);
void sources_add_coverage(struct answer *answer);

void sources_label_place(const struct answer *answer, struct place place, struct labels *labels);
/* The index of its row, or NO_ROW if the filters leave it out. */
size_t sources_row(struct answer *answer, struct labels *labels);

static inline bool sources_suffice(const struct answer *answer, unsigned keys) {
    return !(answer->question->needed & ~(keys | KEY(RUN)));
}

static inline void sources_add(struct answer *answer, size_t row, enum sum sum, double value) {
    answer->known |= 1ULL << sum;
    if (row != NO_ROW)
        answer->rows.items[row].sums[sum] += value * answer->weight;
}

#endif
