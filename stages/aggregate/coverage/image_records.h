/* Turns a counted image into its figures, and into records for the join of all images. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_IMAGE_RECORDS_H
#define TRACEMILL_AGGREGATE_COVERAGE_IMAGE_RECORDS_H

#include "stages/aggregate/coverage/image_tally.h"

void image_records_write(struct image_tally *tally);

#endif
