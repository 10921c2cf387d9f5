/* The outlines of the sources that one image names. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_SOURCES_H
#define TRACEMILL_AGGREGATE_STATEMENTS_SOURCES_H

#include "stages/aggregate/statements/evidence.h"

struct outlined_sources {
    struct source_evidence **items; /* those that have an outline, by path */
    size_t count, capacity;
    struct table by_path;
};

/* They have no evidence yet, but for which functions were compiled. */
struct outlined_sources sources_outline(const struct statement_request *request);
void sources_release(struct outlined_sources *sources);

/* `file` is interned. */
struct node_ref sources_node_at(const struct outlined_sources *sources, const char *file,
                                uint64_t line, uint64_t column);

#endif
