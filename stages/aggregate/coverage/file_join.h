/* Joins what the images found by source file, and sums it up. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_FILE_JOIN_H
#define TRACEMILL_AGGREGATE_COVERAGE_FILE_JOIN_H

#include "stages/aggregate/coverage/derivation.h"

/* Moves the records of `by_scope` to the profile, and adds those of the files and the total. */
void file_join(struct derivation *derivation);

#endif
