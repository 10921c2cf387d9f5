/* What the steps that work out coverage share. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_DERIVATION_H
#define TRACEMILL_AGGREGATE_COVERAGE_DERIVATION_H

#include "stages/aggregate/coverage/exclusions.h"
#include "stages/aggregate/coverage/namesakes.h"
#include "stages/aggregate/coverage/own_text.h"
#include "stages/aggregate/coverage/run_tally.h"
#include "stages/aggregate/coverage/scoping.h"

struct derivation {
    struct profile *profile; /* the merged facts; COVERAGE records are added to it */
    bool has_gaps, counts_cleanup;
    struct scoping scoping;
    struct exclusions exclusions;
    struct namesakes namesakes;
    struct run_tally runs;
    /* The images' records about the source: of code out of scope, and of code in it. */
    struct profile by_scope[2];
    /* What is in scope so far: the machine's figures, and code that has no source. */
    struct coverage_record total;
};

#define ADD_FIGURE(type, name, kind, rule)                                                         \
    if (RULE_##rule == RULE_SUM)                                                                   \
        sum->name += part->name;

static inline void coverage_add(struct coverage_record *sum, const struct coverage_record *part) {
    COVERAGE_FIELDS(ADD_FIGURE, coverage)
}

#endif
