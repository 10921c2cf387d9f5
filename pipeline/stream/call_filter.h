/* Makes machine code compress better. Calls to one function differ only in their distance to it, so
 * they look alike once each has its own position added. Any bytes come back as they were. */
#ifndef TRACEMILL_STREAM_CALL_FILTER_H
#define TRACEMILL_STREAM_CALL_FILTER_H

#include "pipeline/base/bytes.h"

enum { BL_OPCODE = 0x25, BL_IMM26_BITS = 26 };

/* `position` counts the words of the column so far. */
static inline void call_filter(uint8_t *code, size_t size, uint32_t *position, bool undoes) {
    const uint32_t imm26 = (1U << BL_IMM26_BITS) - 1;
    for (size_t at = 0; at + 4 <= size; at += 4, ++*position) {
        uint32_t word = load_u32(code + at);
        if (word >> BL_IMM26_BITS != BL_OPCODE)
            continue;
        word = htole32((word & ~imm26) | ((undoes ? word - *position : word + *position) & imm26));
        memcpy(code + at, &word, sizeof word);
    }
}

#endif
