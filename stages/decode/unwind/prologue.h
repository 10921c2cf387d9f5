/* What an A64 function's own code has done with its frame by the time it reaches an instruction. */
#ifndef TRACEMILL_DECODE_UNWIND_PROLOGUE_H
#define TRACEMILL_DECODE_UNWIND_PROLOGUE_H

#include "stages/decode/unwind/unwind_row.h"

struct frame_state {
    /* LR holds the return address and FP is still the caller's, so a walk of the frame records
     * leaves the caller out. */
    bool hides_caller;
    /* No call has been made since the frame was built, or it is being taken down. */
    bool is_changing;
    bool has_row;
    struct unwind_row row; /* valid if `has_row` */
};

/* `code` is the whole function. False if no way leads from its start to `offset`. */
bool prologue_follow(struct bytes code, uint64_t offset, struct frame_state *state);

#endif
