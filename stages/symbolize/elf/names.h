/* What the name of a symbol says. Results are interned. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_NAMES_H
#define TRACEMILL_SYMBOLIZE_ELF_NAMES_H

#include "pipeline/stream/values.h"

/* C++ and Rust names are demangled; any other is returned as it is. */
const char *name_demangle(const char *symbol);
/* Of a function with that DW_AT_name and origin. */
const char *name_of_declared(const char *name, const char *origin);
/* As DW_AT_name would have it: `f` for `(anonymous namespace)::f(int)`. */
const char *name_unqualified(const char *symbol);
/* Without the suffix of a compiler's copy, such as .cold or .constprop.0, or a version. */
const char *name_origin(const char *symbol);
enum function_role name_role(const char *symbol);

#endif
