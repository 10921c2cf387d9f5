/* Follows the registers along all paths through a function, until nothing more changes. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_FLOW_H
#define TRACEMILL_SYMBOLIZE_TYPES_FLOW_H

#include "stages/symbolize/types/machine.h"

/* Gets each instruction to name, with the machine as it is just before. */
typedef void flow_visitor(struct machine *machine, uint32_t word);

void flow_follow(const struct locals *locals, flow_visitor *visit);

#endif
