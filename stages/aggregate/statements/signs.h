/* Notes, for each node, the code and markers that it has in one machine function, and which ran. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_SIGNS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_SIGNS_H

#include "stages/aggregate/statements/placement.h"

void signs_note(const struct placement *placement);

#endif
