/* Places the address filters of `perf record --filter` in an image. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_FILTERS_H
#define TRACEMILL_SYMBOLIZE_ELF_FILTERS_H

#include "pipeline/analysis/perf_filter.h"
#include "pipeline/image/image.h"

/* Allows for relative paths, and for links such as libx.so to libx.so.1. */
bool filter_names(const struct address_filter *filter, const char *path, bool is_kernel);
/* False if the filter cannot be placed in this image. */
bool filter_resolve(const struct address_filter *filter, const struct image *image,
                    const struct symbols *symbols, struct address_span *span);

#endif
