/* The record for one load or store. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_NAMING_H
#define TRACEMILL_SYMBOLIZE_TYPES_NAMING_H

#include "stages/symbolize/types/machine.h"

/* Adds it to what the reader has found, with the layout of its type. */
void naming_add_access(struct machine *machine, uint32_t word);

#endif
