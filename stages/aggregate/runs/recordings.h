/* Keeps each recording's figures apart as they join the profile, and notes which are repeats. */
#ifndef TRACEMILL_AGGREGATE_RUNS_RECORDINGS_H
#define TRACEMILL_AGGREGATE_RUNS_RECORDINGS_H

#include "pipeline/stream/profile.h"

/* A zeroed one has taken nothing. */
struct recordings {
    bool are_repeats;                /* --repeats */
    int8_t keeps[RECORD_TYPE_LIMIT]; /* 1 or -1, once by_recording_keeps() has been asked */
    struct profile part;             /* what the part at hand has given so far */
    bool is_merged;                  /* it has figures by recording already */
    bool is_later_shard;
    /* The first recording's figures wait, unpacked, in case it is the only one. */
    struct profile first;
    const char *first_id;
    size_t parts;
};

/* Returns whether it took the record, which then reaches the profile by recordings_finish(). */
bool recordings_take(struct recordings *recordings, const struct record *record);
void recordings_end_part(struct recordings *recordings, struct profile *profile);
void recordings_finish(struct recordings *recordings, struct profile *profile);

/* Once shards and withdrawn images are settled: joins each recording's shards, takes the withdrawn
 * out of its figures, and derives its total. */
void recordings_settle(struct profile *profile);

#endif
