#ifndef TRACEMILL_BASE_DIVISOR_H
#define TRACEMILL_BASE_DIVISOR_H

#include <stdint.h>

/* The greatest, of two distances. Each may be negative, in two's complement. */
static inline uint64_t common_divisor(uint64_t left, uint64_t right) {
    left = left >> 63 ? -left : left;
    for (right = right >> 63 ? -right : right; right;) {
        uint64_t rest = left % right;
        left = right;
        right = rest;
    }
    return left;
}

#endif
