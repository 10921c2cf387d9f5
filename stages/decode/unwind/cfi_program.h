/* Runs the call frame instructions of an A64 function. */
#ifndef TRACEMILL_DECODE_UNWIND_CFI_PROGRAM_H
#define TRACEMILL_DECODE_UNWIND_CFI_PROGRAM_H

#include "pipeline/image/cfi.h"
#include "stages/decode/unwind/unwind_row.h"

/* False if the entry is damaged. */
bool cfi_row_at(const struct cfi *cfi, const struct cfi_entry *entry, uint64_t address,
                struct unwind_row *row);

#endif
