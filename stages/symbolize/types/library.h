/* What the types of libstdc++ hide from DWARF behind casts. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_LIBRARY_H
#define TRACEMILL_SYMBOLIZE_TYPES_LIBRARY_H

#include "stages/symbolize/types/fields.h"

/* The node that an iterator of a list or a tree points to, of which its member names only the
 * links. NULL for any other type. */
struct type *library_node_of(struct type *iterator);
/* The program's own structure at a place inside a node, a pair or the like; else that place. */
struct field_place library_look_through(struct field_place place, uint64_t size);

#endif
