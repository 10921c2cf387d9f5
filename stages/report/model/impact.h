/* Which figures a profile's losses affect, and by how much. */
#ifndef TRACEMILL_REPORT_MODEL_IMPACT_H
#define TRACEMILL_REPORT_MODEL_IMPACT_H

#include "pipeline/stream/profile.h"

/* The gravest first. */
enum aspect {
    ASPECT_TRACE,
    ASPECT_NAMES,
    ASPECT_SPE,
    ASPECT_SAMPLES,
    ASPECT_STACKS,
    ASPECT_LINES,
    ASPECT_COUNT
};

struct impact {
    const struct problem_record *largest; /* NULL if it is not affected; the rest is then unset */
    const char *name;                     /* one word, for programs */

    const char *message; /* what follows for the figures, and for how many */
    double share;        /* of the samples; 0 unless it is known of every loss */
    bool is_slight;
};

struct impacts {
    struct impact of[ASPECT_COUNT];
    bool is_understood; /* each loss is in some aspect */
    const char *spared; /* "trace counts, SPE counts"; empty if no count is known to be whole */
};

/* The strings are interned. */
struct impacts impacts_of(const struct profile *profile);

#endif
