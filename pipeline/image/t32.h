/* The length of a T32 (Thumb) instruction, Arm DDI 0487. */
#ifndef TRACEMILL_IMAGE_T32_H
#define TRACEMILL_IMAGE_T32_H

#include <stdint.h>

/* A first halfword whose top five bits are 0b11101 or more starts a 32-bit instruction. */
enum { T32_HALFWORD = 2, T32_FIRST_WIDE_PREFIX = 0xe800 };

static inline unsigned t32_width(uint16_t first_halfword) {
    return first_halfword >= T32_FIRST_WIDE_PREFIX ? 2 * T32_HALFWORD : T32_HALFWORD;
}

#endif
