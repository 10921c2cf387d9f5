/* What a function cost in both nights, by line and by callee. */
#ifndef TRACEMILL_REPORT_COMPARE_FUNCTION_COSTS_H
#define TRACEMILL_REPORT_COMPARE_FUNCTION_COSTS_H

#include "stages/report/compare/baseline.h"

enum { BEFORE, AFTER };

/* Line 0 stands for code of other files, and for code without lines. */
struct explained_line {
    uint64_t number[2]; /* 0 in a night whose text lacks the line */
    double own[2], in_callees[2];
    uint64_t turn;
};

/* A callee; or a function or an image of what is explained. */
struct explained_part {
    const char *name;
    const struct target *target; /* this run's, if it has one */
    bool is_inlined, is_image;
    double cost[2], calls[2];
    uint64_t turn;
};

struct explanation {
    const struct change *change;
    const struct metric *metric; /* a sum, even where the change is that of a rate */
    const char *source;
    const struct target *targets[2]; /* in the baseline's two tables; the first may be NULL */
    VEC(struct explained_line) lines;
    VEC(struct explained_part) parts;
    bool has_calls;
    bool has_both_texts; /* so that a line without a match is new or edited */
};

/* Fills in those from `first` to `end` that are of a function, and have the metric of `first`. */
void function_costs_add(struct explanation *first, const struct explanation *end,
                        const struct baseline *baseline, struct catalog *catalogs[2],
                        const struct runs runs[2]);

#endif
