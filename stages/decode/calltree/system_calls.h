/* Which system call of arm64 Linux a thread makes, as far as its code says. */
#ifndef TRACEMILL_DECODE_CALLTREE_SYSTEM_CALLS_H
#define TRACEMILL_DECODE_CALLTREE_SYSTEM_CALLS_H

#include "stages/decode/calltree/call_stack.h"

#define NO_SYSTEM_CALL UINT64_MAX
enum { SYSTEM_CALL_EXIT_GROUP = 94 };

/* For an observer's `interrupt`. Known only if the block that ends in the SVC sets it. */
uint64_t system_call_number(const struct call_stack *stack);
/* Interned. */
const char *system_call_name(uint64_t number);

#endif
