/* Where break, continue, return, goto and a switch lead. */
#ifndef TRACEMILL_OUTLINE_JUMPS_H
#define TRACEMILL_OUTLINE_JUMPS_H

#include "pipeline/outline/graph.h"

/* A loop, a switch, or a macro with a body. */
struct jump_target {
    struct jump_target *outer;
    struct ways breaks, continues;
    uint32_t switch_node; /* or NO_NODE */
    bool has_default;
    bool may_be_no_loop; /* so a jump may be meant for what is around it */
};

struct pending_goto {
    const struct token *label;
    uint32_t node;
    struct ways ways;
};

struct jumps {
    struct jump_target *innermost;
    struct ways returns;
    VEC(struct pending_goto) gotos;
    bool has_computed_goto;
    VEC(const struct token *) labels;
};

/* Each takes the open ways, which leave `node`. */
void jumps_break(struct graph *graph, uint32_t node, bool is_continue);
void jumps_goto(struct graph *graph, uint32_t node, const struct token *label);

void jumps_label(struct graph *graph, uint32_t node, const struct token *label);
/* Leads the innermost switch to that node. False if there is no switch. */
bool jumps_case(struct graph *graph, uint32_t node, bool is_default);
/* Leads each goto to its label. */
void jumps_finish(struct graph *graph, uint32_t entry);

#endif
