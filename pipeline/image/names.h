/* What the name of a symbol says. Results are interned. */
#ifndef TRACEMILL_IMAGE_NAMES_H
#define TRACEMILL_IMAGE_NAMES_H

#include "pipeline/stream/values.h"

#include <stdbool.h>

static inline bool name_is_mangled(const char *symbol) {
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* C++ and Rust names are demangled; any other is returned as it is. */
const char *name_demangle(const char *symbol);
/* What to demangle for a function with that DW_AT_name and origin: one of the two. */
const char *name_symbol_of(const char *name, const char *origin);
/* As DW_AT_name would have it: `f` for `(anonymous namespace)::f(int)`. */
const char *name_unqualified(const char *symbol);
/* Without the suffix of a compiler's copy, such as .cold or .constprop.0, or a version. */
const char *name_origin(const char *symbol);
enum function_role name_role(const char *symbol);

#endif
