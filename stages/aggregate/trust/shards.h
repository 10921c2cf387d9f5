/* Checks that the shards of each recording add up to the whole of it. */
#ifndef TRACEMILL_AGGREGATE_TRUST_SHARDS_H
#define TRACEMILL_AGGREGATE_TRUST_SHARDS_H

#include "pipeline/stream/profile.h"

/* A whole set leaves no trace in the profile; any other becomes a problem. It is an error if the
 * same trace would count twice. Leaves the profile merged. */
bool shards_settle(struct profile *profile, struct error *error);

#endif
