/* Counts what one event's branch stacks hold. A zeroed one is empty. */
#ifndef TRACEMILL_DECODE_SAMPLES_BRANCHES_H
#define TRACEMILL_DECODE_SAMPLES_BRANCHES_H

#include "stages/decode/samples/chains.h"

/* Counts, by the steps at both ends. */
struct branches {
    struct table taken, mispredicted, ranges;
    struct table taken_estimates, range_estimates;
};

void branches_count(struct branches *branches, struct chains *chains,
                    const struct sampler_record *sampler, const struct sample_record *sample);
void branches_publish(const struct branches *branches, struct chains *chains, const char *event,
                      struct profile *out);
void branches_free(struct branches *branches);

#endif
