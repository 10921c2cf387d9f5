/* Counts one image, by the rules in docs/coverage.md. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_IMAGE_COVERAGE_H
#define TRACEMILL_AGGREGATE_COVERAGE_IMAGE_COVERAGE_H

#include "stages/aggregate/coverage/derivation.h"

void image_coverage_derive(struct derivation *derivation, const struct image_record *image);

#endif
