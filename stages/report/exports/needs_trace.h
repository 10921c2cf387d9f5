#ifndef TRACEMILL_REPORT_EXPORTS_NEEDS_TRACE_H
#define TRACEMILL_REPORT_EXPORTS_NEEDS_TRACE_H

#include "stages/report/model/facts.h"

/* For an export that samples cannot fill. False, with the error, if the profile has no trace. */
static inline bool export_needs_trace(const struct profile *profile, struct error *error) {
    const struct recording_record *recording = profile_all(profile, recording).items;
    return facts_have_trace(profile) ||
           fail(error,
                "%s: holds no instruction trace, which this format needs; record with `perf "
                "record -e cs_etm//u -- PROGRAM`",
                recording ? recording->name : "the input");
}

#endif
