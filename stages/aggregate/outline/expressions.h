/* The ways through an expression: its ?:, && and ||, and what it calls. */
#ifndef TRACEMILL_AGGREGATE_OUTLINE_EXPRESSIONS_H
#define TRACEMILL_AGGREGATE_OUTLINE_EXPRESSIONS_H

#include "stages/aggregate/outline/graph.h"

/* Reads the text from `first` up to `end` as part of the node `owner`. */
void expression_read(struct graph *graph, uint32_t owner, const struct token *first,
                     const struct token *end);
/* The same, but it adds no nodes. */
void expression_read_macro_arguments(struct graph *graph, uint32_t owner, const struct token *first,
                                     const struct token *end);
/* The next operator outside brackets and template arguments that is one of , ; = ? : && ||, or
 * `end`. */
const struct token *expression_next_operator(const struct token *at, const struct token *end);
/* Whether the compiler can work it out, as far as the text shows. */
bool expression_is_constant(const struct graph *graph, const struct token *first,
                            const struct token *end);
/* Whether it is a throw, or one call of a function that never returns. */
bool expression_never_ends(const struct graph *graph, const struct token *first,
                           const struct token *end);

#endif
