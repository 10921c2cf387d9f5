/* The address filters of `perf record --filter`. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_FILTERS_H
#define TRACEMILL_SYMBOLIZE_ELF_FILTERS_H

#include "pipeline/base/address_set.h"
#include "pipeline/image/image.h"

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
/* Allows for relative paths, and for links such as libx.so to libx.so.1. */
bool filter_names(const struct address_filter *filter, const char *path, bool is_kernel);
/* False if the filter cannot be placed in this image. */
bool filter_resolve(const struct address_filter *filter, const struct image *image,
                    const struct symbols *symbols, struct address_span *span);

#endif
