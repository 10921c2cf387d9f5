/* The flow through one image, as compilers and BOLT want it: exact from trace, or else sampled. */
#ifndef TRACEMILL_REPORT_EXPORTS_FEEDBACK_IMAGE_FLOW_H
#define TRACEMILL_REPORT_EXPORTS_FEEDBACK_IMAGE_FLOW_H

#include "pipeline/image/a64.h"
#include "pipeline/stream/profile.h"

/* Stands for any address that is in another image, or is not known. */
#define OUTSIDE UINT64_MAX

struct pair {
    uint64_t from, to, count;
};

struct pairs {
    struct pair *items;
    size_t count, capacity;
};

struct jump {
    uint64_t from, to, count, mispredicted;
    enum edge_kind kind;
};

struct image_flow {
    const struct profile *profile;
    const struct image_record *image;
    struct pairs runs;  /* from one instruction to a later one, with no branch taken before it */
    struct pairs steps; /* from the end of a run straight on to the start of the next */
    VEC(struct jump) jumps; /* the branches that were taken */
    bool runs_span_calls;   /* so a run starts after a call only where a branch leads there too */
};

void image_flow_free(struct image_flow *flow);

/* False unless the profile has the code there, as A64. */
bool image_flow_classify(const struct profile *profile, const char *image, uint64_t address,
                         struct a64_instruction *instruction);

static inline bool instruction_branches(struct a64_instruction instruction) {
    return instruction.flow == A64_DIRECT || instruction.flow == A64_INDIRECT;
}

static inline enum edge_kind instruction_edge_kind(struct a64_instruction instruction) {
    return instruction.is_call ? EDGE_CALL : instruction.is_return ? EDGE_RETURN : EDGE_JUMP;
}

#endif
