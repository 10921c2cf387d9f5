#include "stages/decode/etm/flow/event.h"

#include "pipeline/base/intern.h"

const char *exception_name(unsigned type) {
    static const char *const names[] = {"reset",
                                        "debug-halt",
                                        "svc",
                                        "trap",
                                        "serror",
                                        [6] = "instruction-debug",
                                        "data-debug",
                                        [10] = "alignment",
                                        "iabort",
                                        "dabort",
                                        [14] = "irq",
                                        "fiq",
                                        [24] = "transaction-failed"};
    return type < COUNT_OF(names) && names[type] ? names[type] : intern_format("type-%u", type);
}

const char *gap_name(enum gap_cause cause) {
    static const char *const names[] = {"trace-on", "trace-lost", "damaged-trace", "contradiction",
                                        "missing-image"};
    return names[cause];
}

const char *contradiction_name(enum contradiction contradiction) {
    static const char *const names[] = {
        "an unconditional branch was traced as not taken",
        "the code has an indirect branch, but the trace gives no target",
        "the trace states an address that the code does not lead to",
        "an exception was taken beyond the next branch",
        "the flow runs into data",
    };
    return names[contradiction];
}
