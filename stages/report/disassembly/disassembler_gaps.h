/* A64 words that LLVM refuses, though a processor may run them and objdump shows them. */
#ifndef TRACEMILL_REPORT_DISASSEMBLY_DISASSEMBLER_GAPS_H
#define TRACEMILL_REPORT_DISASSEMBLY_DISASSEMBLER_GAPS_H

#include "stages/report/disassembly/disassembly.h"

/* LLVM's own answer: a size of 0 if it has none. */
typedef struct disassembly word_decoder(uint32_t word);

/* A size of 0 if the word is unknown here too. */
struct disassembly disassemble_gap(uint32_t word, word_decoder *decode);

#endif
