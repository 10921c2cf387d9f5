/* The differences between two runs, each judged. */
#ifndef TRACEMILL_REPORT_COMPARE_CHANGES_H
#define TRACEMILL_REPORT_COMPARE_CHANGES_H

#include "stages/report/compare/history.h"
#include "stages/report/compare/significance.h"

enum judgement {
    JUDGED_SAME,
    JUDGED_SMALL,
    JUDGED_NOISE,
    JUDGED_REAL,
    JUDGED_UNSURE,    /* the lower of two counts comes from trace with gaps */
    JUDGED_UNDECIDED, /* coverage fell only as code became unsure */
    NOT_JUDGED,       /* the runs were recorded or counted differently */
};

struct change {
    const struct target *target; /* the baseline's, if this run has none */
    const struct metric *metric;
    const char *source;
    struct amount before, after;
    bool is_new, is_gone; /* only one run has the target */
    struct spread spread;
    double chance;
    bool is_beyond_noise;
    enum judgement judgement;
};

struct changes {
    VEC(struct change) all;        /* in the order of this run's targets */
    const struct target **matches; /* the baseline's target for each of this run's */
    size_t tests;                  /* how many share the risk of a false alarm */
};

/* `history` may be empty. */
void changes_find(struct changes *changes, const struct figures *before,
                  const struct figures *after, const struct history *history);
void changes_free(struct changes *changes);

/* This run's figure, if all that has become unsure since the baseline still runs. */
double change_at_best(const struct change *change);

const char *judgement_name(enum judgement judgement);

#endif
