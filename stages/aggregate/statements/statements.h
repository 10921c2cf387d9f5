/* Which statements and branches of the source ran in one image, for the C and C++ files whose text
 * is at hand. docs/statements.md gives the method. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_STATEMENTS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_STATEMENTS_H

#include "stages/aggregate/statements/verdicts.h"

struct judged_files {
    struct judged_file *items;
    size_t count, capacity;
};

struct judged_files statements_judge(const struct statement_request *request);
void statements_free(struct judged_files *files);

#endif
