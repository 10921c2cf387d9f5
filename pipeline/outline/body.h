/* The readers of a function's body. They call each other, as the parts of the grammar do. */
#ifndef TRACEMILL_OUTLINE_BODY_H
#define TRACEMILL_OUTLINE_BODY_H

#include "pipeline/outline/graph.h"

/* statements.c */

/* Adds the function's nodes. They are of no use if the graph then has failed. */
void statements_read_function(struct graph *graph, struct definition definition);
/* Reads the block that this brace opens, inside an expression. */
void statements_read_block(struct graph *graph, const struct token *open);

/* simple_statements.c */

/* Each reader returns what follows. `end` is the brace that closes the block. */
const struct token *simple_statement_read_labels(struct graph *graph, const struct token *at,
                                                 const struct token *end);
const struct token *simple_statement_read(struct graph *graph, const struct token *first,
                                          const struct token *end);

/* If this is a macro that governs the statement after it, returns that statement. Else NULL. */
const struct token *simple_statement_macro_body(const struct graph *graph, const struct token *name,
                                                const struct token *end);
/* Appends a step for a macro and its arguments. */
uint32_t simple_statement_add_macro(struct graph *graph, const struct token *name,
                                    const struct token *end, bool has_body);

/* expressions.c */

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

/* conditions.c */

struct outcomes {
    struct ways if_true, if_false;
    bool is_settled_unseen; /* a term is constant, but the text does not show its value */
};

/* Takes the open ways. Each test gets `flags`. `line` is that of the keyword or operator that
 * asks for the condition. */
struct outcomes condition_read(struct graph *graph, const struct token *first,
                               const struct token *end, uint32_t line, unsigned flags);

#endif
