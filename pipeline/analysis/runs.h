/* A profile's runs. A run is the recordings that share a name. */
#ifndef TRACEMILL_ANALYSIS_RUNS_H
#define TRACEMILL_ANALYSIS_RUNS_H

#include "pipeline/base/memory.h"
#include "pipeline/stream/profile.h"

struct run {
    const char *name;
    VEC(const struct recording_record *) recordings;
    size_t repeats;        /* how many of them are repeats of one workload; or 1 */
    uint64_t instructions; /* traced, in all images; of repeats, the mean */
    bool is_named;         /* by the user, and not by a path */
    bool is_known;         /* an older profile of several recordings has no figures by run */
    bool has_trace;
    bool has_gaps, is_filtered; /* its own trace, or the profile's if its own is not known */
};

/* In the order of strcmp() on their names. */
struct runs {
    struct run *items;
    size_t count, capacity;
};

/* Of a merged profile. It needs no RECORDING_ROWS. */
struct runs runs_of(const struct profile *profile);
/* NULL if there is none of that name. */
const struct run *runs_find(const struct runs *runs, const char *name);
/* The part of a recording's figures that counts toward its run's: less than 1 for a repeat. */
double run_weight_of(const struct profile *profile, const struct run *run,
                     const struct recording_record *recording);
/* by_recording_unpack() for all its recordings, and then profile_merge(). Repeats are summed. */
void run_unpack(const struct profile *profile, const struct run *run, enum record_type type,
                struct profile *facts);
void runs_free(struct runs *runs);

#endif
