/* The fields and classes of A64 instructions that several readers need. Names are those of the Arm
 * Architecture Reference Manual (DDI 0487), "A64 Instruction Set Encoding". */
#ifndef TRACEMILL_IMAGE_A64_ENCODING_H
#define TRACEMILL_IMAGE_A64_ENCODING_H

#include <stdbool.h>
#include <stdint.h>

/* The words whose bits under `mask` are `value`. */
struct a64_encoding {
    uint32_t mask, value;
};

struct a64_field {
    unsigned low, width;
};

#define A64_NOP 0xd503201fU
#define A64_BTI_C 0xd503245fU

static const struct a64_encoding A64_LOADS_AND_STORES = {0x0a000000, 0x08000000};

static const struct a64_field A64_RD = {0, 5}, A64_RT = {0, 5}, A64_RN = {5, 5};
static const struct a64_field A64_RT2 = {10, 5}, A64_RM = {16, 5}, A64_RS = {16, 5};
static const struct a64_field A64_SF = {31, 1}; /* 64-bit operands */
static const struct a64_field A64_IMM12 = {10, 12};
/* Distances in words, of branches and of the load of a literal. */
static const struct a64_field A64_IMM26 = {0, 26}, A64_IMM19 = {5, 19}, A64_IMM14 = {5, 14};

static inline bool a64_is(uint32_t word, struct a64_encoding encoding) {
    return (word & encoding.mask) == encoding.value;
}

static inline uint32_t a64_get(uint32_t word, struct a64_field field) {
    return word >> field.low & ((1U << field.width) - 1);
}

static inline int64_t a64_get_signed(uint32_t word, struct a64_field field) {
    int64_t sign = (int64_t)1 << (field.width - 1);
    return (a64_get(word, field) ^ sign) - sign;
}

/* Keeps as many low bits of `value` as fit. */
static inline uint32_t a64_set(uint32_t word, struct a64_field field, uint32_t value) {
    uint32_t mask = ((1U << field.width) - 1) << field.low;
    return (word & ~mask) | (value << field.low & mask);
}

/* What the ADR or ADRP at `address` computes. */
static inline uint64_t a64_pc_relative_address(uint32_t word, uint64_t address) {
    const struct a64_field op = {31, 1}, immlo = {29, 2}, immhi = {5, 19};
    const unsigned page_shift = 12;
    uint64_t distance = (uint64_t)a64_get_signed(word, immhi) << immlo.width | a64_get(word, immlo);
    return a64_get(word, op) ? ((address >> page_shift) + distance) << page_shift
                             : address + distance;
}

#endif
