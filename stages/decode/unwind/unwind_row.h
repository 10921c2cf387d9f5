/* How to get from the registers at one A64 instruction to those of its caller. */
#ifndef TRACEMILL_DECODE_UNWIND_UNWIND_ROW_H
#define TRACEMILL_DECODE_UNWIND_UNWIND_ROW_H

#include "pipeline/base/bytes.h"

/* By their numbers in AADWARF64, DWARF for the Arm 64-bit architecture. */
enum {
    REGISTER_FP = 29,
    REGISTER_LR = 30,
    REGISTER_SP = 31,
    REGISTER_COUNT = 32,
    REGISTER_VG = 46
};

/* The register rules of DWARF 5, section 6.4.1. The CFA, or canonical frame address, is the
 * caller's SP. In the caller, the register holds: */
enum recovery {
    RECOVER_SAME_VALUE,     /* what it holds now */
    RECOVER_UNDEFINED,      /* nothing that can be known */
    RECOVER_OFFSET,         /* the word at CFA + `value` */
    RECOVER_VAL_OFFSET,     /* CFA + `value` */
    RECOVER_REGISTER,       /* what register number `value` holds now */
    RECOVER_EXPRESSION,     /* the word at the address that `expression` gives */
    RECOVER_VAL_EXPRESSION, /* what `expression` gives */
};

struct register_rule {
    const uint8_t *expression; /* `value` bytes; NULL in the rules that have none */
    int32_t value;
    uint8_t how; /* enum recovery */
};

struct unwind_row {
    uint64_t cfa_register, cfa_offset; /* their sum is the CFA, if `cfa_expression` is empty */
    struct bytes cfa_expression;
    uint8_t return_register;
    struct register_rule rules[REGISTER_COUNT];
};

#endif
