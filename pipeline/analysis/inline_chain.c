#include "pipeline/analysis/inline_chain.h"

struct inline_chain inline_chain_at(struct inlined_slice copies,
                                    const struct function_record *function, uint64_t address) {
    struct inline_chain chain = {0};
    struct inlining inlining = lookup_inlining(copies, function, address);
    for (const struct inlined_record *copy; (copy = lookup_next_inlined(&inlining));)
        if (copy->depth < DEEPEST_INLINING && *copy->name)
            chain.items[copy->depth] = copy;
    for (size_t depth = 0; depth < DEEPEST_INLINING; depth++)
        if (chain.items[depth])
            chain.items[chain.count++] = chain.items[depth];
    return chain;
}
