/* Labels, and statements that hold no other: expressions, declarations, jumps and macros. */
#ifndef TRACEMILL_AGGREGATE_OUTLINE_SIMPLE_STATEMENTS_H
#define TRACEMILL_AGGREGATE_OUTLINE_SIMPLE_STATEMENTS_H

#include "stages/aggregate/outline/graph.h"

/* Each reader returns what follows. `end` is the brace that closes the block. */
const struct token *simple_statement_read_labels(struct graph *graph, const struct token *at,
                                                 const struct token *end);
const struct token *simple_statement_read(struct graph *graph, const struct token *at,
                                          const struct token *end);

/* If this is a macro that governs the statement after it, returns that statement. Else NULL. */
const struct token *simple_statement_macro_body(const struct graph *graph, const struct token *name,
                                                const struct token *end);
/* Appends a step for a macro and its arguments. */
uint32_t simple_statement_add_macro(struct graph *graph, const struct token *name,
                                    const struct token *end, bool has_body);

#endif
