/* Works out which way out of a test or a switch each machine branch stands for. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_WAYS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_WAYS_H

#include "stages/aggregate/statements/placement.h"

/* Once the signs of all functions are noted. */
void ways_note(const struct placement *placement);

#endif
