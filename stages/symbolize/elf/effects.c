/* The classes are those of Arm DDI 0487, "A64 Instruction Set Encoding". */
#include "stages/symbolize/elf/effects.h"

#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"

static const struct a64_encoding REGISTER_PAIR = {0x38000000, 0x28000000},
                                 REGISTER_UNSIGNED_OFFSET = {0x3b000000, 0x39000000},
                                 REGISTER_IMM9 = {0x3b200000, 0x38000000},
                                 REGISTER_OFFSET = {0x3b200c00, 0x38200800},
                                 SIMD_AND_FP = {0x0e000000, 0x0e000000},
                                 FP_CONVERSION = {0x5f20fc00, 0x1e200000},
                                 FP_FIXED_CONVERSION = {0x5f200000, 0x1e000000},
                                 FP_COMPARE = {0x5f203c00, 0x1e202000},
                                 FP_CONDITIONAL_COMPARE = {0x5f200c00, 0x1e200400},
                                 SIMD_COPY = {0x9fe08400, 0x0e000400},
                                 CONDITIONAL_COMPARE = {0x1fe00000, 0x1a400000},
                                 SYSTEM = {0xffc00000, 0xd5000000},
                                 SYSTEM_READ = {0xffe00000, 0xd5200000},
                                 HINT = {0xfffff01f, 0xd503201f},
                                 PC_RELATIVE = {0x1f000000, 0x10000000},
                                 ADD_SUB_IMMEDIATE = {0x1f000000, 0x11000000},
                                 ANDS_IMMEDIATE = {0x7f800000, 0x72000000},
                                 DATA_IMMEDIATE = {0x1c000000, 0x10000000},
                                 LOGICAL_REGISTER = {0x1f000000, 0x0a000000},
                                 DATA_REGISTER = {0x0e000000, 0x0a000000};
static const struct a64_field V = {26, 1}, OPC = {22, 2}, L = {22, 1}, S = {29, 1},
                              LOGICAL_OPC = {29, 2}, PAIR_WRITEBACK = {23, 1},
                              IMM9_WRITEBACK = {10, 1};

static bool is_single_register(uint32_t word) {
    return a64_is(word, REGISTER_UNSIGNED_OFFSET) || a64_is(word, REGISTER_IMM9) ||
           a64_is(word, REGISTER_OFFSET);
}

static bool access_may_write(uint32_t word, unsigned number) {
    bool is_rt = !a64_get(word, V) && a64_get(word, A64_RT) == number;
    bool is_rt2 = !a64_get(word, V) && a64_get(word, A64_RT2) == number;
    bool is_base = a64_get(word, A64_RN) == number;
    if (a64_is(word, REGISTER_PAIR))
        return (a64_get(word, L) && (is_rt || is_rt2)) ||
               (a64_get(word, PAIR_WRITEBACK) && is_base);
    if (is_single_register(word))
        return (a64_get(word, OPC) && is_rt) ||
               (a64_is(word, REGISTER_IMM9) && a64_get(word, IMM9_WRITEBACK) && is_base);
    /* CASP also writes the register after Rs. */
    return is_rt || is_rt2 || is_base || (a64_get(word, A64_RS) | 1) == (number | 1);
}

bool effects_may_write(uint32_t word, unsigned number) {
    enum { LINK_REGISTER = 30 };
    if (a64_is(word, A64_LOADS_AND_STORES))
        return access_may_write(word, number);
    if (a64_may_branch(word) && !a64_is(word, SYSTEM_READ))
        return number == LINK_REGISTER && a64_classify(word).is_call;
    if (a64_is(word, SIMD_AND_FP) && !a64_is(word, FP_CONVERSION) &&
        !a64_is(word, FP_FIXED_CONVERSION) && !a64_is(word, SIMD_COPY))
        return false;
    return !a64_is(word, CONDITIONAL_COMPARE) && a64_get(word, A64_RD) == number;
}

bool effects_may_set_flags(uint32_t word) {
    if (a64_is(word, A64_LOADS_AND_STORES) || a64_is(word, PC_RELATIVE) || a64_is(word, HINT))
        return false;
    if (a64_may_branch(word))
        return a64_is(word, SYSTEM) || a64_classify(word).is_call;
    if (a64_is(word, DATA_IMMEDIATE))
        return a64_is(word, ADD_SUB_IMMEDIATE) ? a64_get(word, S) : a64_is(word, ANDS_IMMEDIATE);
    if (a64_is(word, DATA_REGISTER))
        return a64_is(word, LOGICAL_REGISTER) ? a64_get(word, LOGICAL_OPC) == 3 : a64_get(word, S);
    return !a64_is(word, SIMD_AND_FP) || a64_is(word, FP_COMPARE) ||
           a64_is(word, FP_CONDITIONAL_COMPARE);
}

bool effects_may_store(uint32_t word) {
    if (!a64_is(word, A64_LOADS_AND_STORES))
        return a64_may_branch(word) && a64_classify(word).is_call;
    return !(is_single_register(word) || a64_is(word, REGISTER_PAIR)) || !a64_get(word, L);
}
