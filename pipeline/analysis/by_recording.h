/* The figures of each recording in a merged profile. They stay packed until they are asked for, so
 * that a suite of thousands costs little more than its totals. */
#ifndef TRACEMILL_ANALYSIS_BY_RECORDING_H
#define TRACEMILL_ANALYSIS_BY_RECORDING_H

#include "pipeline/stream/profile.h"

#define EVERY_TYPE ((enum record_type)0)

/* Whether records of that type are kept by recording. Of edges, returns are not. */
bool by_recording_keeps(enum record_type type);

/* Adds the merged `facts` of one recording to `profile`, as RECORDING_ROWS. */
void by_recording_pack(struct profile *profile, const char *recording, const struct profile *facts);

/* Adds a recording's own records of one type, or of EVERY_TYPE, to `facts`, which must then be
 * merged. An older profile of several recordings has none to add. */
void by_recording_unpack(const struct profile *profile, const char *recording,
                         enum record_type type, struct profile *facts);

#endif
