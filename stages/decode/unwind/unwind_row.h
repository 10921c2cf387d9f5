/* How to get from the registers at one A64 instruction to those of its caller. */
#ifndef TRACEMILL_DECODE_UNWIND_UNWIND_ROW_H
#define TRACEMILL_DECODE_UNWIND_UNWIND_ROW_H

#include "pipeline/base/bytes.h"

/* By their DWARF numbers. */
enum {
    REGISTER_FP = 29,
    REGISTER_LR = 30,
    REGISTER_SP = 31,
    REGISTER_COUNT = 32,
    REGISTER_VG = 46
};

enum recovery {
    RECOVER_SAME,
    RECOVER_NEVER,
    RECOVER_AT_OFFSET, /* from the frame's address, which is the caller's SP */
    RECOVER_OFFSET,
    RECOVER_REGISTER,
    RECOVER_AT_EXPRESSION,
    RECOVER_EXPRESSION,
};

struct register_rule {
    const uint8_t *expression;
    int32_t value; /* an offset, a register, or the expression's size */
    uint8_t how;   /* enum recovery */
};

struct unwind_row {
    uint64_t frame_register, frame_offset; /* their sum is the frame's address, */
    struct bytes frame_expression;         /* unless there is this */
    uint8_t return_register;
    struct register_rule rules[REGISTER_COUNT];
};

#endif
