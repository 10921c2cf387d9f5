/* The figures that an answer can show, by the names that --sort and the columns use. */
#ifndef TRACEMILL_REPORT_ASK_FIGURE_H
#define TRACEMILL_REPORT_ASK_FIGURE_H

#include "stages/report/ask/answer.h"

enum figure_use {
    IN_TABLE = 1,  /* CSV and JSON have them all */
    IN_MARGIN = 2, /* of `annotate` */
    IS_PERCENT = 4,
    NEEDS_ALL_SAMPLES = 8, /* it means nothing after an SPE filter */
};

struct figure {
    const char *name, *alias;
    enum sum part, whole; /* SUM_NONE for the whole of a count */
    unsigned use;
};

struct figure_list {
    struct figure *items;
    size_t count, capacity;
};

/* Those that the answer has, the one that says most first. Free the list with vec_free(). */
struct figure_list figures_of_answer(const struct answer *answer);
/* NAN where it has no meaning. `row` may be NULL. */
double figure_value(const struct figure *figure, const struct row *row);
/* Its share, in percent, of all that `total` has of its kind; NAN unless it is a count. */
double figure_share(const struct figure *figure, const struct row *row, const struct row *total);
/* The whole profile's figures in one row, whatever the filters keep. */
struct row figures_total_row(const struct answer *answer);

#endif
