/* How a recording's CPUs were set to sample. */
#ifndef TRACEMILL_DECODE_SPE_SETUP_H
#define TRACEMILL_DECODE_SPE_SETUP_H

#include "stages/decode/context/decode_context.h"
#include "stages/decode/spe/cores.h"

struct sampler {
    struct core core;
    uint64_t period; /* 0 if unknown */
};

struct setup {
    struct decode_context *context;
    const char *recording, *nothing; /* its ID, and the empty string; both interned */
    bool is_filtered, uses_physical_counter, is_on_other_clock;
    const char *period_doubt; /* why a period may be wrong; NULL if all are sure */
    struct table samplers_by_cpu;
    struct sampler any_cpu; /* what all CPUs agree on */
};

void setup_init(struct setup *setup, struct decode_context *context);
void setup_free(struct setup *setup);
const struct sampler *setup_sampler(const struct setup *setup, uint64_t cpu);

#endif
