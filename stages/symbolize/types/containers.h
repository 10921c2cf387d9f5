/* An access outside the type of its pointer, as from a list's node or a base class, is in some
 * structure around it. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_CONTAINERS_H
#define TRACEMILL_SYMBOLIZE_TYPES_CONTAINERS_H

#include "stages/symbolize/types/locals.h"
#include "stages/symbolize/types/transfer.h"
#include "stages/symbolize/types/values.h"

/* `inner` is the address that the instruction at `address` uses. Returns it as a place in the one
 * structure that a variable in scope points to, and that has a field for this access and for those
 * nearby with the same base. If there is none, or several, it stays as it is. */
struct value container_around(const struct locals *locals, uint64_t address, struct value inner);

#endif
