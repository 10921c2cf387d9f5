/* Decides each function of an image's outlines. One that left little or no code is known by those
 * that call it. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_CALLS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_CALLS_H

#include "stages/aggregate/statements/sources.h"

/* Fills in the verdicts of all functions, nodes and edges. */
void calls_decide(const struct outlined_sources *sources, const struct statement_request *request);

#endif
