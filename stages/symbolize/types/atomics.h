/* Compilers make each atomic operation a call to a helper, such as __aarch64_ldadd8_relax. Only the
 * call can tell what the helper touches. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_ATOMICS_H
#define TRACEMILL_SYMBOLIZE_TYPES_ATOMICS_H

#include "stages/symbolize/types/reader.h"
#include "stages/symbolize/types/transfer.h"

/* Finds the helpers with sampled accesses, and adds the calls to them that were seen to what is
 * to be named. Each gets a record with no type. */
void atomics_find(struct typing *typing);
/* The helper that the instruction calls, and the access that it makes; 0 if it calls none. */
uint64_t atomics_callee(const struct typing *typing, uint64_t address, uint32_t word,
                        struct transfer *transfer);

#endif
