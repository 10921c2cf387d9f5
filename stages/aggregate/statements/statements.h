/* Which statements and branches of the source ran in one image, for the C and C++ files whose text
 * is at hand. docs/coverage.md gives the method. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_STATEMENTS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_STATEMENTS_H

#include "pipeline/analysis/spans.h"
#include "pipeline/base/address_set.h"
#include "pipeline/base/table.h"

struct statement_request {
    const struct profile *profile;
    const char *image;
    const struct spans *ran;
    const struct address_set *traced;
    bool has_gaps; /* then only what was seen counts, and nothing follows from what was not */
    /* The text that the image was built from; empty for a file that is to keep to its line table.
     */
    struct bytes (*text_of)(void *owner, const char *file);
    void *owner;
};

/* It ran if its count is not 0; otherwise it never did, unless one of the last two says so. */
struct verdict {
    uint64_t count;
    enum unsure_reason unsure;
    bool is_not_traced;
};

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
};

/* Whichever run executed `address` also ran this line. */
struct line_witness {
    uint64_t line, address;
};

struct judged_file {
    const char *path;
    struct address_set
        held; /* the lines of the functions that were understood: the line table decides none */
    VEC(struct judged_function) functions; /* those that were compiled, by first line */
    VEC(struct judged_line) lines;         /* their statements, by line */
    VEC(struct outcome_record) outcomes;   /* in the order of their keys */
    VEC(struct line_witness) witnesses;
};

struct judged_files {
    struct judged_file *items;
    size_t count, capacity;
};

struct judged_files statements_judge(const struct statement_request *request);
void statements_free(struct judged_files *files);

#endif
