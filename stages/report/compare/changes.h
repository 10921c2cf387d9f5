/* The differences between two runs, each judged. */
#ifndef TRACEMILL_REPORT_COMPARE_CHANGES_H
#define TRACEMILL_REPORT_COMPARE_CHANGES_H

#include "stages/report/compare/change.h"
#include "stages/report/compare/history.h"

struct changes {
    struct change_list all;        /* in the order of this run's targets */
    const struct target **matches; /* the baseline's target for each of this run's */
    size_t tests;                  /* how many share the risk of a false alarm */
};

/* `history` may be empty. `before_id` is what history_id() says of the baseline. */
void changes_find(struct changes *changes, const struct figures *before, const char *before_id,
                  const struct figures *after, const struct history *history);
void changes_free(struct changes *changes);

/* This run's figure, if all that has become unsure since the baseline still runs. */
double change_at_best(const struct change *change);

/* Its size, as a share of the whole of `figures`. */
double change_effect(const struct change *change, const struct figures *figures);

const char *judgement_name(enum judgement judgement);

#endif
