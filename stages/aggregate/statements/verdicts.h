/* From the verdicts on nodes and edges to those on lines, outcomes and functions. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_VERDICTS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_VERDICTS_H

#include "stages/aggregate/statements/evidence.h"

struct judged_line {
    uint64_t line;
    struct verdict verdict;
    bool has_macro; /* it may have branches that its text does not show */
};

/* With all its instances and copies. Its count is its entries. */
struct judged_function {
    uint64_t first_line, last_line, line; /* `line` is that of its name */
    const char *name;                     /* as written; empty for a lambda */
    struct verdict verdict;
    struct bytes runs;
};

/* These runs ran the line, or one of its outcomes. */
struct line_witness {
    uint64_t line;
    struct bytes runs;
    bool is_of_outcome;
    uint64_t decision, way;
};

struct judged_file {
    const char *path;
    struct address_set
        held; /* the lines of the functions that were understood: the line table decides none */
    VEC(struct judged_function) functions; /* those that were compiled, by first line */
    VEC(struct judged_line) lines;         /* their statements, by line */
    VEC(struct outcome_record) outcomes;   /* in the order of their keys */
    VEC(struct line_witness) witnesses;
    uint8_t *runs; /* holds the sets; taken from the source */
};

struct judged_file verdicts_of(struct source_evidence *source);

#endif
