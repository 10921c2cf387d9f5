/* The layout of a structure, as records. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_LAYOUTS_H
#define TRACEMILL_SYMBOLIZE_TYPES_LAYOUTS_H

#include "stages/symbolize/types/type.h"

/* Adds the records to what its reader has found, once, and returns their `layout`. 0 for any other
 * kind of type. */
uint64_t layout_keep(struct type *type);

#endif
