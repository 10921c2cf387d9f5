/* The tables through which gcc and clang compile a `switch` for A64. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_JUMP_TABLES_H
#define TRACEMILL_SYMBOLIZE_ELF_JUMP_TABLES_H

#include "pipeline/stream/writer.h"
#include "stages/symbolize/elf/code.h"

struct function_code {
    const struct image *image;
    const struct code_part *part;
    uint64_t start, end;
};

/* Writes the targets of each of the function's tables whose place and size are certain. */
void jump_tables_write(const char *identity, const struct function_code *function,
                       struct writer *out);

#endif
