/* The TYPE field of an Exception packet, for A-profile cores (Arm IHI 0064, Arm DDI 0608). */
#ifndef TRACEMILL_DECODE_ETM_PROTOCOL_EXCEPTIONS_H
#define TRACEMILL_DECODE_ETM_PROTOCOL_EXCEPTIONS_H

#include <stdbool.h>

enum exception_type {
    EXCEPTION_PE_RESET = 0x00,
    EXCEPTION_DEBUG_HALT = 0x01,
    EXCEPTION_CALL = 0x02,
    EXCEPTION_TRAP = 0x03,
    EXCEPTION_SYSTEM_ERROR = 0x04,
    EXCEPTION_INSTRUCTION_DEBUG = 0x06,
    EXCEPTION_DATA_DEBUG = 0x07,
    EXCEPTION_ALIGNMENT = 0x0a,
    EXCEPTION_INSTRUCTION_FAULT = 0x0b,
    EXCEPTION_DATA_FAULT = 0x0c,
    EXCEPTION_IRQ = 0x0e,
    EXCEPTION_FIQ = 0x0f,
    EXCEPTION_TRANSACTION_FAILURE = 0x18, /* ETE only */
};

/* Whether the instruction itself causes an exception of this type, and so may end its thread. */
static inline bool exception_is_fault(unsigned type) {
    return type == EXCEPTION_TRAP || type == EXCEPTION_INSTRUCTION_DEBUG ||
           type == EXCEPTION_ALIGNMENT || type == EXCEPTION_INSTRUCTION_FAULT ||
           type == EXCEPTION_DATA_FAULT;
}

/* Those that ETMv3 (Arm IHI 0014) and PTM (Arm IHI 0035) number differently. */
enum { ETM3_EXCEPTION_RESET = 8, ETM3_EXCEPTION_UNDEFINED = 9, ETM3_EXCEPTION_SVC = 10 };

#endif
