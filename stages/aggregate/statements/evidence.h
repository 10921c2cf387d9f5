/* What an image's rows and trace say about each node and edge of its sources' outlines. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_EVIDENCE_H
#define TRACEMILL_AGGREGATE_STATEMENTS_EVIDENCE_H

#include "pipeline/outline/outline.h"
#include "stages/aggregate/statements/request.h"

/* The traces that a node leaves in the code, the weakest first. */
enum sign {
    SIGN_PURE = 1 << 0,   /* an instruction that the compiler is free to move */
    SIGN_JOIN = 1 << 1,   /* a marker that may belong to the way that falls into its address */
    SIGN_ENTRY = 1 << 2,  /* gcc's marker of a call that it inlined */
    SIGN_ROW = 1 << 3,    /* gcc's statement row that has code; in a template it may be no marker */
    SIGN_BRANCH = 1 << 4, /* a conditional branch */
    SIGN_EFFECT = 1 << 5, /* a call or a store, which only runs where the source says */
    SIGN_MARKER = 1 << 6, /* gcc's row for the start of a statement */
};

#define CAUSE_IS_EDGE (1U << 31)

struct node_evidence {
    uint8_t anywhere, in_entered_copy, ran; /* enum sign */
    uint8_t ran_itself;                     /* the same, apart from what is inlined at it */

    bool has_select;      /* an instruction that stands in for a branch */
    bool precedes_select; /* its marker does, which may be its own under another's line */
    bool has_untraced_code, is_folded, is_from_llvm;
    bool has_stopped;           /* in a call that never returned */
    bool calls_idle_code;       /* by name, a function that cannot have run */
    bool has_branch;            /* of a test: a machine branch that ran is its own */
    uint32_t unplaced_branches; /* that went one way, with no telling which */

    bool has_unsure_count; /* of its markers */
    uint64_t marker_count; /* over all its markers */
    uint64_t code_count;   /* that of its first instruction in each copy, added up */

    struct verdict verdict;
    bool went_one_way; /* of a test or a macro: though there may be no telling which */
    uint32_t cause;    /* if it ran: the node whose signs show that, or CAUSE_IS_EDGE and an edge */
};

struct edge_evidence {
    uint64_t count; /* by machine branches */
    bool ran;
    struct verdict verdict;
};

/* A node of some source; `source` is NULL for none. */
struct node_ref {
    struct source_evidence *source;
    uint32_t node;
};

/* In order: a function is in the highest state that anything speaks for. */
enum reach { REACH_ABSENT /* from the image */, REACH_NEVER, REACH_MAYBE, REACH_RAN };

struct function_evidence {
    bool is_compiled;      /* the debug information knows it */
    uint8_t anywhere, ran; /* the signs of all its nodes */
    bool is_folded, has_untraced_code;
    bool is_inlined, has_other_callers; /* the latter: where no outline shows */

    enum reach reach;

    struct node_ref caller; /* that gave it its reach, if its own signs did not */
    bool has_runs;
};

/* The address may be a branch's byte for one of its ways. */
struct node_witness {
    uint64_t cause, address;
    bool needs_both_ways; /* of the branch at `address` */
};

struct source_evidence {
    const char *path;
    struct outline outline;
    struct node_evidence *nodes;
    struct edge_evidence *edges;
    struct function_evidence *functions;
    VEC(struct node_witness) witnesses;
    uint8_t *runs; /* a set for each node, and then for each edge; see node_runs.h */
    size_t run_set_size;
};

static inline const struct outline_node *node_of(struct node_ref ref) {
    return &ref.source->outline.nodes.items[ref.node];
}

static inline struct node_evidence *evidence_of(struct node_ref ref) {
    return &ref.source->nodes[ref.node];
}

/* `left` may be none. */
static inline bool nodes_share_function(struct node_ref left, struct node_ref right) {
    return left.source == right.source && node_of(left)->function == node_of(right)->function;
}

static inline int position_compare(struct position left, struct position right) {
    return left.line != right.line ? compare_u64(left.line, right.line)
                                   : compare_u64(left.column, right.column);
}

#endif
