/* Turns a sample into the steps of its call path. */
#ifndef TRACEMILL_DECODE_SAMPLES_CHAINS_H
#define TRACEMILL_DECODE_SAMPLES_CHAINS_H

#include "stages/decode/context/decode_context.h"
#include "stages/decode/samples/paths.h"
#include "stages/decode/unwind/layouts.h"

enum { SIGHTING_BITS = 15, BRANCH_ENTRY_SIZE = 24 };

/* What a run-time address is. */
struct sighting {
    uint64_t view, address;
    struct location location;
    const struct mapping *mapping; /* NULL unless it can hold code */
    uint32_t steps[2];             /* as a caller and as the innermost frame; 0 until needed */
};

struct chains {
    struct decode_context *context;
    struct paths *paths;
    struct layouts layouts;
    bool is_arm64, is_arm; /* the machine; the second takes in the first */
    bool is_from_simpleperf;

    /* The moment of the sample. Samples whose `view` is equal see the same maps. It is not 0. */
    const struct space *space;
    uint64_t place, view;

    VEC(uint32_t) steps; /* the result, innermost first */
    bool lacks_caller;   /* a leaf's caller is missing, since LR was not recorded */
    struct sighting recent[1 << SIGHTING_BITS];
};

/* For a zeroed one. */
void chains_init(struct chains *chains, struct decode_context *context, struct paths *paths);
void chains_free(struct chains *chains);
void chains_follow(struct chains *chains, const struct sampler_record *sampler,
                   const struct sample_record *sample);
/* The step for an address that is no return address. */
uint32_t chains_exact_step(struct chains *chains, uint64_t address);

#endif
