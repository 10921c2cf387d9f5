/* The inlined functions at an address, as frames of a stack. */
#ifndef TRACEMILL_ANALYSIS_INLINE_CHAIN_H
#define TRACEMILL_ANALYSIS_INLINE_CHAIN_H

#include "pipeline/analysis/lookup.h"

enum { DEEPEST_INLINING = 64 };

/* The outermost comes first. A copy without a name is left out. */
struct inline_chain {
    const struct inlined_record *items[DEEPEST_INLINING];
    size_t count;
};

/* `copies` are those of the function's image. */
struct inline_chain inline_chain_at(struct inlined_slice copies,
                                    const struct function_record *function, uint64_t address);

#endif
