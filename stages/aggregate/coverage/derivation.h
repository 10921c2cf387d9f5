/* What the steps that work out coverage share. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_DERIVATION_H
#define TRACEMILL_AGGREGATE_COVERAGE_DERIVATION_H

#include "stages/aggregate/coverage/exclusions.h"
#include "stages/aggregate/coverage/run_tally.h"
#include "stages/aggregate/coverage/scoping.h"

struct derivation {
    struct profile *profile; /* the merged facts; COVERAGE records are added to it */
    struct scoping scoping;
    struct exclusions exclusions;
    struct run_tally runs;
    /* LINE, LINE_BRANCH and SOURCE_FUNCTION records of code out of scope, and of code in it. */
    struct profile by_scope[2];
    /* What is in scope so far: instructions, branches, and functions that have no source file. */
    struct coverage_record total;
};

/* Adds the records of coverage to a profile of facts. */
void derive_coverage(struct profile *profile, const struct options *options);

void derive_image(struct derivation *derivation, const struct image_record *image);

void coverage_add(struct coverage_record *sum, const struct coverage_record *part);

#endif
