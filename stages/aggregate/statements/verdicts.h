/* From the verdicts on nodes and edges to those on lines, outcomes and functions. */
#ifndef TRACEMILL_AGGREGATE_STATEMENTS_VERDICTS_H
#define TRACEMILL_AGGREGATE_STATEMENTS_VERDICTS_H

#include "stages/aggregate/statements/evidence.h"

struct judged_file verdicts_of(struct source_evidence *source);

#endif
