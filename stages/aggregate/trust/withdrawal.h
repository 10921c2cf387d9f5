/* Takes what was counted for an image out of a merged profile, once it proves to be another build.
 */
#ifndef TRACEMILL_AGGREGATE_TRUST_WITHDRAWAL_H
#define TRACEMILL_AGGREGATE_TRUST_WITHDRAWAL_H

#include "pipeline/stream/profile.h"

/* Judges the evidence of each recording that has no shard records left, and drops it. Then leaves
 * of each withdrawn image only what decode leaves. The profile is merged, before and after. */
void withdrawal_settle(struct profile *profile);

#endif
