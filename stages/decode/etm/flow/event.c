#include "stages/decode/etm/flow/event.h"

#include "pipeline/base/intern.h"
#include "stages/decode/etm/protocol/exceptions.h"

const char *exception_name(unsigned type) {
    static const char *const names[] = {
        [EXCEPTION_PE_RESET] = "reset",
        [EXCEPTION_DEBUG_HALT] = "debug-halt",
        [EXCEPTION_CALL] = "svc",
        [EXCEPTION_TRAP] = "trap",
        [EXCEPTION_SYSTEM_ERROR] = "serror",
        [EXCEPTION_INSTRUCTION_DEBUG] = "instruction-debug",
        [EXCEPTION_DATA_DEBUG] = "data-debug",
        [EXCEPTION_ALIGNMENT] = "alignment",
        [EXCEPTION_INSTRUCTION_FAULT] = "iabort",
        [EXCEPTION_DATA_FAULT] = "dabort",
        [EXCEPTION_IRQ] = "irq",
        [EXCEPTION_FIQ] = "fiq",
        [EXCEPTION_TRANSACTION_FAILURE] = "transaction-failed",
    };
    return type < COUNT_OF(names) && names[type] ? names[type] : intern_format("type-%u", type);
}

const char *gap_name(enum gap_cause cause) {
    static const char *const names[] = {
        [GAP_TRACE_ON] = "trace-on",        [GAP_LOST] = "trace-lost",
        [GAP_DAMAGED] = "damaged-trace",    [GAP_CONTRADICTION] = "contradiction",
        [GAP_UNREADABLE] = "missing-image",
    };
    return names[cause];
}

const char *contradiction_name(enum contradiction contradiction) {
    static const char *const names[] = {
        [CONTRADICTION_NOT_TAKEN] = "an unconditional branch was traced as not taken",
        [CONTRADICTION_NO_TARGET] =
            "the code has an indirect branch, but the trace gives no target",
        [CONTRADICTION_ADDRESS] = "the trace states an address that the code does not lead to",
        [CONTRADICTION_EXCEPTION] = "an exception was taken beyond the next branch",
        [CONTRADICTION_DATA] = "the flow runs into data",
    };
    return names[contradiction];
}
