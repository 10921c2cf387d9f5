/* Reads `perf record --filter`, whose syntax is that of perf-record(1). */
#ifndef TRACEMILL_ANALYSIS_PERF_FILTER_H
#define TRACEMILL_ANALYSIS_PERF_FILTER_H

#include "pipeline/base/words.h"

/* perf keeps filters nowhere but in its command line. Adds the value of each to `values`; they
 * point into the command's words. */
void filters_in_command(const struct words *command, struct words *values);

/* A number, `*`, or the name of a symbol. */
struct filter_bound {
    const char *word;    /* NULL if it was left out */
    const char *ordinal; /* the `#2` or `#g` that tells symbols of one name apart, or NULL */
};

/* Only `filter` limits where trace can come from. Between `start` and `stop`, any code can run. */
struct address_filter {
    struct filter_bound start, size;
    const char *file; /* NULL for the kernel */
};

struct address_filters {
    struct address_filter *items;
    size_t count, capacity;
    bool has_triggers; /* `start` or `stop` */
};

/* Adds nothing for the filter of a tracepoint, which has another syntax. */
void filters_parse(struct address_filters *filters, const char *text);

#endif
