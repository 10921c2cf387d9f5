/* Sorts records by radix, one key at a time: several times quicker than comparing them whole. */
#ifndef TRACEMILL_STREAM_RECORD_SORT_H
#define TRACEMILL_STREAM_RECORD_SORT_H

#include "pipeline/stream/profile.h"

/* Has the effect of profile_merge(). */
void profile_merge_by_radix(struct profile *profile);

#endif
