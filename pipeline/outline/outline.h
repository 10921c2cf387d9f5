/* The functions of a C or C++ text, each as a graph of the ways through its statements. It is read
 * without the compiler's flags or headers, so it says where it cannot know. */
#ifndef TRACEMILL_OUTLINE_OUTLINE_H
#define TRACEMILL_OUTLINE_OUTLINE_H

#include "pipeline/base/address_set.h"
#include "pipeline/base/bytes.h"

#define NO_NODE UINT32_MAX

/* As in DWARF: both count from 1, and a column counts bytes. */
struct position {
    uint32_t line, column;
};

enum node_kind {
    NODE_ENTRY,  /* the function's head, up to its brace */
    NODE_EXIT,   /* its closing brace */
    NODE_STEP,   /* a statement, a clause of a `for`, an arm of ?: or a member's initializer */
    NODE_TEST,   /* one term of a condition: a WAY_TRUE and a WAY_FALSE leave it */
    NODE_SWITCH, /* a WAY_CASE for each run of labels, and one WAY_DEFAULT */
    NODE_JOIN,   /* has no code: a label, or where ways meet */
};

enum node_flag {
    NODE_CALLS = 1 << 0,     /* it may call, so it may not return */
    NODE_HAS_MACRO = 1 << 1, /* it names what may be a macro with branches or jumps of its own */
    NODE_IS_OPEN = 1 << 2,   /* the graph may lack ways in: a handler, a label of a computed goto */
    NODE_IS_LOOP = 1 << 3,   /* a test of a loop's condition */
    NODE_IS_JUMP = 1 << 4,   /* break, continue, goto, or a return of nothing or of a constant */
    /* The compiler may have dropped it even without optimizing, or never seen it: an arm of
     * `if constexpr`, or a group of #if of which nothing is known. */
    NODE_MAY_BE_ABSENT = 1 << 5,
    /* One of several terms inside likely() or the like. Compilers place all their code at the
     * macro's name. */
    NODE_IS_WRAPPED = 1 << 6,
    /* The test of a ?: that is a minimum, a maximum, a magnitude or a truth value. gcc makes no
     * branch of it even without optimizing, so gcov has no outcomes for it. */
    NODE_IS_FOLDED = 1 << 7,
};

struct outline_node {
    enum node_kind kind;
    unsigned flags;
    uint32_t function;
    /* Its text; `end` is just after it. The tests and arms in a step lie inside the step's. */
    struct position start, end;
    uint32_t text_hash; /* of its first tokens */

    /* The first node of its statement. For `if`, `while` and `switch` that is a step whose text
     * is the keyword and the whole condition, and which leads to the first test. */
    uint32_t statement;
    /* Of a test: the first test of its condition. The rest of them follow in the order of the text,
     * and each has the && or || before and after it, if there is one (line 0 if not). Nodes
     * inside a term, as in `f(a ? b : c)`, come after it in the row and before it in the graph. */
    uint32_t decision;
    struct position operator_before, operator_after;
    uint32_t outcome_line;           /* of a test or a switch: where gcov lists its outcomes */
    uint32_t first_edge, edge_count; /* those that leave it */
};

enum way { WAY_NEXT, WAY_TRUE, WAY_FALSE, WAY_CASE, WAY_DEFAULT };

struct outline_edge {
    uint32_t from, to;
    enum way way;
};

struct outline_function {
    const char *name; /* interned, without its scope or parameters; empty for a lambda */
    uint32_t line;    /* of its name */
    /* Its nodes are in a row, in the order of the text, from NODE_ENTRY to NODE_EXIT. So are their
     * edges. A lambda or a local class's method is a function of its own. */
    uint32_t first_node, node_count;
    bool is_on_demand;  /* inline, a template or a lambda: compiled only if something uses it */
    bool may_be_absent; /* in a group of #if of which nothing is known */
};

/* gcov would count this line for that node. A node that no way reaches has none. */
struct outline_line {
    uint32_t line, node;
};

/* A word in a node that may name a function. */
struct outline_use {
    const char *name; /* interned */
    uint32_t node;
    bool is_call, is_member; /* followed by a parenthesis; after . or -> */
    bool is_macro;           /* that may have branches */
};

/* From this place up to the next stretch, the text is that node's. */
struct outline_stretch {
    uint64_t start; /* the line, then the column */
    uint32_t node;
};

struct outline {
    VEC(struct outline_function) functions;
    VEC(struct outline_node) nodes;
    VEC(struct outline_edge) edges;
    VEC(struct outline_line) lines; /* by line */
    VEC(struct outline_use) uses;   /* by node */
    VEC(struct outline_stretch) stretches;
    size_t functions_left_out;
};

/* Whether a file of that name is C or C++. */
bool outline_reads(const char *path);
/* `compiled` has the lines that the debug information names; they choose among groups of #if.
 * A function whose body cannot be made sense of is left out. */
void outline_parse(struct outline *outline, struct bytes text, const struct address_set *compiled);
void outline_free(struct outline *outline);

/* The innermost node with code whose text holds that place, or NO_NODE outside all functions.
 * So is what lies between nodes: an inner brace, `else`, a label, a declaration with no code.
 * Column 0 means the first node of the line. */
uint32_t outline_node_at(const struct outline *outline, struct position position);

#endif
