/* What each A64 instruction does to what is known of the registers. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_EXECUTE_H
#define TRACEMILL_SYMBOLIZE_TYPES_EXECUTE_H

#include "stages/symbolize/types/machine.h"

/* Runs the instruction at `machine->address`. */
void execute(struct machine *machine, uint32_t word);

#endif
