/* Puts into words what a recording lacks. */
#ifndef TRACEMILL_EXTRACT_PERF_SHORTFALLS_H
#define TRACEMILL_EXTRACT_PERF_SHORTFALLS_H

#include "stages/extract/perf/recording_state.h"

/* False unless the record tells of lost or throttled samples. */
bool shortfalls_take(struct recording *recording, const struct perf_record *record);

/* Adds what was lost, or left out on purpose, to the recording's problems. */
void shortfalls_note(struct recording *recording);
/* Says why a recording has nothing to report on. Always false. */
bool shortfalls_explain_nothing(const struct recording *recording, struct error *error);

#endif
