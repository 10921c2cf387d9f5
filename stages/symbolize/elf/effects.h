/* What an A64 instruction may change. Where it is not simple to tell, the answer is yes. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_EFFECTS_H
#define TRACEMILL_SYMBOLIZE_ELF_EFFECTS_H

#include <stdbool.h>
#include <stdint.h>

/* Of X0 to X30, by the instruction itself and not by what it calls. */
bool effects_may_write(uint32_t word, unsigned number);
bool effects_may_set_flags(uint32_t word);
bool effects_may_store(uint32_t word);

#endif
