/* Names of C++ whose value the compiler knows. A condition of nothing else has no code. */
#ifndef TRACEMILL_OUTLINE_CONSTANTS_H
#define TRACEMILL_OUTLINE_CONSTANTS_H

#include "pipeline/outline/tokens.h"

/* Marks as MACRO_CONSTANT each use of a template's value parameter, of a constexpr variable, and of
 * a static member of a template's type parameter. Brackets must be paired. */
void constants_mark(struct tokens *tokens);

#endif
