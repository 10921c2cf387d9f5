/* The ways through a function's statements. */
#ifndef TRACEMILL_AGGREGATE_OUTLINE_STATEMENTS_H
#define TRACEMILL_AGGREGATE_OUTLINE_STATEMENTS_H

#include "stages/aggregate/outline/graph.h"

/* Adds the function's nodes. They are of no use if the graph then has failed. */
void statements_read_function(struct graph *graph, struct definition definition);
/* Reads the block that this brace opens, inside an expression. */
void statements_read_block(struct graph *graph, const struct token *open);

#endif
