/* Keeps, as FOOTPRINT records, which code each recording ran, before its ranges join the rest. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_FOOTPRINTS_H
#define TRACEMILL_AGGREGATE_COVERAGE_FOOTPRINTS_H

#include "pipeline/base/address_set.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"

/* What one part of the input has shown so far. A zeroed one is empty. */
struct footprints {
    const char *recording;
    bool is_merged;      /* the part has footprints already, or several recordings */
    struct table images; /* identity → address set */
};

void footprints_take(struct footprints *footprints, const struct record *record);
/* Adds the part's records to the profile, and is then empty. */
void footprints_end_part(struct footprints *footprints, struct profile *profile);
/* Leaves one record for each image and recording, where shards gave several. */
void footprints_join(struct profile *profile);

#endif
