/* A condition as tests, one for each term. */
#ifndef TRACEMILL_AGGREGATE_OUTLINE_CONDITIONS_H
#define TRACEMILL_AGGREGATE_OUTLINE_CONDITIONS_H

#include "stages/aggregate/outline/graph.h"

struct outcomes {
    struct ways if_true, if_false;
    bool is_settled_unseen; /* a term is constant, but the text does not show its value */
};

/* Takes the open ways. Each test gets `flags`. `line` is that of the keyword or operator that
 * asks for the condition. */
struct outcomes condition_read(struct graph *graph, const struct token *first,
                               const struct token *end, uint32_t line, unsigned flags);

#endif
