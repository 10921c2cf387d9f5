/* Finds the DIEs that nothing refers to: variables, functions, and the definitions of types. Each
 * search starts in one unit, and goes on in all the others unless the image is too large for that.
 */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_DIE_INDEX_H
#define TRACEMILL_SYMBOLIZE_TYPES_DIE_INDEX_H

#include "stages/symbolize/types/reader.h"

struct die_place index_find_variable(struct type_reader *reader, struct unit *unit,
                                     const struct data_object *symbol);
/* In that unit alone. */
struct die_place index_find_function(struct type_reader *reader, struct unit *unit,
                                     uint64_t address);
/* The structure of that name, in the scope that holds `near`. Nowhere if several sizes have it. */
struct die_place index_find_definition(struct type_reader *reader, struct die_place near,
                                       const char *name);
/* `name` with the namespaces and classes around `place` before it. It is interned. */
const char *index_qualify(struct type_reader *reader, struct die_place place, const char *name);

/* Accepts NULL. */
void index_free(struct die_index *index);

#endif
