/* The classes are those of Arm DDI 0487, "A64 Instruction Set Encoding". */
#include "stages/symbolize/types/transfer.h"

#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"

static const struct a64_encoding LITERAL = {0x3b000000, 0x18000000},
                                 PAIR = {0x3a000000, 0x28000000},
                                 UNSIGNED_OFFSET = {0x3b000000, 0x39000000},
                                 SIGNED_OFFSET = {0x3b200000, 0x38000000},
                                 ORDERED_OFFSET = {0x3f200c00, 0x19000000},
                                 REGISTER_OFFSET = {0x3b200c00, 0x38200800},
                                 ATOMIC = {0x3f200c00, 0x38200000},
                                 EXCLUSIVE = {0x3f000000, 0x08000000},
                                 STRUCTURES = {0xbe000000, 0x0c000000},
                                 SVE_LOAD_INDEXED = {0xfe00e000, 0xa4004000},
                                 SVE_LOAD = {0xfe10e000, 0xa400a000},
                                 SVE_STORE_INDEXED = {0xfe00e000, 0xe4004000},
                                 SVE_STORE = {0xfe10e000, 0xe400e000};
static const struct a64_field SIZE = {30, 2}, V = {26, 1}, OPC = {22, 2}, L = {22, 1},
                              IMM7 = {15, 7}, IMM9 = {12, 9}, PAIR_MODE = {23, 2},
                              IMM9_MODE = {10, 2}, IS_SCALED = {12, 1}, O1 = {21, 1}, O2 = {23, 1},
                              Q = {30, 1}, IS_SINGLE = {24, 1}, IS_POST_INDEXED = {23, 1},
                              OPCODE = {12, 4}, R = {21, 1}, LANE_SIZE = {10, 2}, MSZ = {23, 2},
                              ESZ = {21, 2}, IMM4 = {16, 4};

enum { POST_INDEXED = 1, PRE_INDEXED = 3, OPC_PREFETCH = 2, VECTOR_SIZE = 16 };

static void set_offset(struct transfer *transfer, int64_t offset, unsigned mode) {
    transfer->offset = mode == POST_INDEXED ? 0 : (uint64_t)offset;
    transfer->step = mode == POST_INDEXED || mode == PRE_INDEXED ? (uint64_t)offset : 0;
}

static void set_registers(struct transfer *transfer, uint32_t word, bool is_load) {
    unsigned *registers = is_load ? transfer->loaded : transfer->stored;
    transfer->writes_memory = !is_load;
    if (a64_get(word, V))
        return;
    registers[0] = a64_get(word, A64_RT);
    registers[1] = transfer->count == 2 ? a64_get(word, A64_RT2) : NO_REGISTER;
}

static void decode_single(struct transfer *transfer, uint32_t word) {
    unsigned opc = a64_get(word, OPC), scale = a64_get(word, SIZE);
    bool is_simd = a64_get(word, V);
    scale = is_simd && opc >> 1 ? 4 : scale;
    transfer->size = 1U << scale;
    if (is_simd || scale != 3 || opc != OPC_PREFETCH)
        set_registers(transfer, word, is_simd ? opc & 1 : opc);
    if (a64_is(word, UNSIGNED_OFFSET)) {
        transfer->offset = (uint64_t)a64_get(word, A64_IMM12) << scale;
    } else if (a64_is(word, REGISTER_OFFSET)) {
        transfer->index = a64_get(word, A64_RM);
        transfer->shift = a64_get(word, IS_SCALED) ? scale : 0;
    } else {
        set_offset(transfer, a64_get_signed(word, IMM9), a64_get(word, IMM9_MODE));
    }
}

static void decode_exclusive(struct transfer *transfer, uint32_t word) {
    unsigned scale = a64_get(word, SIZE), rs = a64_get(word, A64_RS);
    bool is_pair = a64_get(word, O1) && !a64_get(word, O2);
    transfer->size = 1U << (is_pair ? 2 + scale % 2 : scale);
    transfer->count = 1 + is_pair;
    if (a64_get(word, O1) && (!is_pair || scale < 2)) { /* CAS and CASP */
        transfer->loaded[0] = rs;
        transfer->loaded[1] = is_pair ? rs | 1 : NO_REGISTER;
        transfer->writes_memory = true;
        return;
    }
    set_registers(transfer, word, a64_get(word, L));
    transfer->status = a64_get(word, L) || a64_get(word, O2) ? NO_REGISTER : rs;
}

/* LD1 to LD4, and their stores. */
static void decode_structures(struct transfer *transfer, uint32_t word) {
    static const uint8_t registers[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    unsigned opcode = a64_get(word, OPCODE), scale = opcode >> 2;
    if (a64_get(word, IS_SINGLE)) {
        scale = scale == 3   ? a64_get(word, LANE_SIZE)
                : scale == 2 ? 2 + a64_get(word, LANE_SIZE) % 2
                             : scale;
        transfer->size = (((opcode & 2) | a64_get(word, R)) + 1) << scale;
    } else {
        transfer->size = (uint64_t)registers[opcode] * (VECTOR_SIZE / 2) << a64_get(word, Q);
    }
    transfer->writes_memory = !a64_get(word, L);
    if (a64_get(word, IS_POST_INDEXED)) {
        transfer->step_register = a64_get(word, A64_RM);
        transfer->step = transfer->step_register == NO_REGISTER ? transfer->size : 0;
    }
}

/* Only the first element counts, since the length of a vector is not known. */
static bool decode_sve(struct transfer *transfer, uint32_t word) {
    transfer->writes_memory = a64_is(word, SVE_STORE) || a64_is(word, SVE_STORE_INDEXED);
    unsigned scale = a64_get(word, MSZ);
    if (!transfer->writes_memory && scale > a64_get(word, ESZ)) /* it extends the sign */
        scale = 3 - scale;
    transfer->size = 1U << scale;
    if (a64_is(word, SVE_LOAD_INDEXED) || a64_is(word, SVE_STORE_INDEXED)) {
        transfer->index = a64_get(word, A64_RM);
        transfer->shift = scale;
        return true;
    }
    transfer->vector_stride = a64_get(word, IMM4) ? transfer->size : 0;
    return a64_is(word, SVE_LOAD) || a64_is(word, SVE_STORE);
}

bool transfer_decode(uint32_t word, struct transfer *transfer) {
    *transfer = (struct transfer){a64_get(word, A64_RN),
                                  .index = NO_REGISTER,
                                  .count = 1,
                                  .loaded = {NO_REGISTER, NO_REGISTER},
                                  .stored = {NO_REGISTER, NO_REGISTER},
                                  .status = NO_REGISTER,
                                  .step_register = NO_REGISTER};
    unsigned size = a64_get(word, SIZE);
    if (!a64_is(word, A64_LOADS_AND_STORES))
        return decode_sve(transfer, word);
    if (a64_is(word, UNSIGNED_OFFSET) || a64_is(word, SIGNED_OFFSET) ||
        a64_is(word, REGISTER_OFFSET) || a64_is(word, ORDERED_OFFSET)) {
        decode_single(transfer, word);
    } else if (a64_is(word, PAIR)) {
        transfer->size = 4U << (a64_get(word, V) ? size : size >> 1);
        transfer->count = 2;
        set_offset(transfer, a64_get_signed(word, IMM7) * (int64_t)transfer->size,
                   a64_get(word, PAIR_MODE));
        set_registers(transfer, word, a64_get(word, L));
    } else if (a64_is(word, LITERAL)) {
        transfer->is_literal = true;
        transfer->offset = (uint64_t)a64_get_signed(word, A64_IMM19) * A64_WIDTH;
        transfer->size = 4U << (a64_get(word, V) ? size : size % 2);
        if (size != 3) /* a prefetch */
            set_registers(transfer, word, true);
    } else if (a64_is(word, ATOMIC)) {
        transfer->size = 1U << size;
        transfer->loaded[0] = a64_get(word, A64_RT);
        transfer->writes_memory = true;
    } else if (a64_is(word, EXCLUSIVE)) {
        decode_exclusive(transfer, word);
    } else if (a64_is(word, STRUCTURES)) {
        decode_structures(transfer, word);
    } else {
        return false;
    }
    return true;
}
