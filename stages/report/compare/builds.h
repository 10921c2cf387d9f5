/* How the compiler or its flags changed, from DW_AT_producer. */
#ifndef TRACEMILL_REPORT_COMPARE_BUILDS_H
#define TRACEMILL_REPORT_COMPARE_BUILDS_H

#include "stages/report/compare/changes.h"

/* `before` and `after` are the words that only that build has. One of them may be empty. */
struct build_change {
    const char *before, *after;
    struct words images; /* their paths */
};

struct build_changes {
    struct build_change *items;
    size_t count, capacity;
};

/* `figures` is the table whose targets `changes` has matched. */
void build_changes_find(struct build_changes *builds, const struct profile *before,
                        const struct profile *after, const struct figures *figures,
                        const struct changes *changes);
void build_changes_free(struct build_changes *builds);

#endif
