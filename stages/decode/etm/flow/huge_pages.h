/* Memory for tables that are read at random: in small pages each look-up would miss the TLB. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_HUGE_PAGES_H
#define TRACEMILL_DECODE_ETM_FLOW_HUGE_PAGES_H

#include "pipeline/base/memory.h"

#include <string.h>
#include <sys/mman.h>

/* Release either with free(). */
static inline void *huge_pages_unset(size_t size) {
    const size_t page = 2 << 20, whole = (size + page - 1) / page * page;
    void *memory = memory_aligned(page, whole);
    madvise(memory, whole, MADV_HUGEPAGE);
    return memory;
}

static inline void *huge_pages_zeroed(size_t size) {
    return memset(huge_pages_unset(size), 0, size);
}

#endif
