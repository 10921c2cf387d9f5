/* One instruction as text, through LLVM. Each instruction set is set up when it is first needed.
 * For one thread only. */
#ifndef TRACEMILL_REPORT_DISASSEMBLY_DISASSEMBLER_H
#define TRACEMILL_REPORT_DISASSEMBLY_DISASSEMBLER_H

#include "pipeline/base/bytes.h"
#include "pipeline/stream/values.h"
#include "stages/report/disassembly/disassembly.h"

/* Decodes the start of `code`, which is at `address`. An unknown word comes out as ".inst".
 * T32 instructions after an IT must be asked for in order. */
struct disassembly disassemble(enum instruction_set set, struct bytes code, uint64_t address);
/* The same for one A64 word. */
struct disassembly disassemble_word(uint32_t word, uint64_t address);
/* How many T32 instructions the one at `code` makes conditional: 0 unless it is an IT. */
size_t disassemble_t32_governed(struct bytes code);
/* Forgets an IT whose instructions were not all asked for. */
void disassemble_t32_restart(void);
/* Shows up to `size` bytes, at most 4, as data. */
struct disassembly disassemble_data(struct bytes code, size_t size);

#endif
