/* A thread's user registers and the copy of its stack, and how one row of a table unwinds them. */
#ifndef TRACEMILL_DECODE_UNWIND_REGISTERS_H
#define TRACEMILL_DECODE_UNWIND_REGISTERS_H

#include "stages/decode/unwind/unwind_row.h"

struct registers {
    uint64_t values[REGISTER_COUNT], pc;
    uint64_t vector_granules; /* VG, the SVE vector length in 64 bits; 0 if it was not sampled */
    uint32_t known;           /* a bit for each of `values` that is valid */
    struct bytes stack;
    uint64_t stack_address; /* of the copy: SP as it was sampled */
};

enum unwinding { UNWOUND, UNWOUND_ALL, UNWIND_BEYOND_COPY, UNWIND_DAMAGED };

/* From a sample's `registers` and `stack`; `mask` says which registers it has. */
void registers_load(struct registers *registers, uint64_t mask, struct bytes packed,
                    struct bytes stack);
/* Makes them the caller's. Its `pc` may still be signed. */
enum unwinding registers_unwind(struct registers *registers, const struct unwind_row *row);
/* Makes them those that a signal interrupted. SP is at the kernel's signal frame. */
enum unwinding registers_leave_signal(struct registers *registers);

#endif
