/* The operands of an A64 load or store. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_TRANSFER_H
#define TRACEMILL_SYMBOLIZE_TYPES_TRANSFER_H

#include <stdbool.h>
#include <stdint.h>

/* As an operand other than the base, this is the zero register. */
enum { NO_REGISTER = 31 };

struct transfer {
    unsigned base;
    bool is_literal; /* the offset is from the instruction, and there is no base */
    uint64_t offset;
    unsigned index, shift;
    uint64_t vector_stride; /* the offset is some multiple of this */
    uint64_t size;          /* of each of `count` */
    unsigned count;
    /* General registers, or NO_REGISTER. */
    unsigned loaded[2], stored[2], status;
    bool writes_memory;
    /* What is then added to the base. */
    uint64_t step;
    unsigned step_register;
};

/* False for any other instruction, and for gathers and scatters. */
bool transfer_decode(uint32_t word, struct transfer *transfer);

/* As a prologue saves its caller's registers. */
static inline bool transfer_saves_pair(const struct transfer *transfer) {
    enum { FIRST_SAVED = 19 };
    return transfer->count == 2 && transfer->stored[0] >= FIRST_SAVED &&
           transfer->stored[1] == transfer->stored[0] + 1;
}

static inline bool transfer_writes(const struct transfer *transfer, unsigned number) {
    bool steps = transfer->step || transfer->step_register != NO_REGISTER;
    return transfer->loaded[0] == number || transfer->loaded[1] == number ||
           transfer->status == number || (steps && transfer->base == number);
}

#endif
