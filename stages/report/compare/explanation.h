/* Why a figure changed: by line and callee for a function, and by function for all else. */
#ifndef TRACEMILL_REPORT_COMPARE_EXPLANATION_H
#define TRACEMILL_REPORT_COMPARE_EXPLANATION_H

#include "stages/report/compare/function_costs.h"

struct explanations {
    struct explanation *items;
    size_t count, capacity;
};

/* Sets the change's `explanation`, unless it can have none or there are enough. */
void explanations_ask(struct explanations *all, const struct baseline *baseline,
                      struct change *change);
/* Asks for the largest real changes too, and then works them all out. */
void explanations_finish(struct explanations *all, struct baseline *baseline,
                         struct catalog *catalog);
void explanations_free(struct explanations *all);

#endif
