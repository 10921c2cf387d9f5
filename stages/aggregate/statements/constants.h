/* Finds the decisions that the compiler made. One that ran with nothing left to choose by went one
 * way, though there may be no telling which. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_CONSTANTS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_CONSTANTS_H

#include "stages/aggregate/statements/sources.h"

/* The nodes must have their verdicts. */
void constants_find(const struct outlined_sources *sources);

#endif
