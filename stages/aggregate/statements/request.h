/* What is asked about an image's statements, and the form of each answer. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_REQUEST_H
#define TRACEMILL_AGGREGATE_STATEMENTS_REQUEST_H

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
    /* The runs that executed an address, or went the way whose byte that is. */
    struct bytes (*runs_at)(void *owner, uint64_t address);
    size_t run_set_size; /* 0 if there are no runs to tell apart */
};

/* It ran if its count is not 0; otherwise it never did, unless one of the last two says so. */
struct verdict {
    uint64_t count;
    enum unsure_reason unsure;
    bool is_not_traced;
};

#endif
