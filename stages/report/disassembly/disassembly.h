/* One instruction as text. */
#ifndef TRACEMILL_REPORT_DISASSEMBLY_DISASSEMBLY_H
#define TRACEMILL_REPORT_DISASSEMBLY_DISASSEMBLY_H

#include "pipeline/base/bytes.h"

struct disassembly {
    size_t size; /* never 0, unless there was no code */
    char mnemonic[24];
    char operands[128]; /* an address relative to the instruction is written out in full */
    bool has_target;    /* of a direct branch */
    uint64_t target;
};

#endif
