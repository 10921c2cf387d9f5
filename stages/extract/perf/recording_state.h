/* What one walk over a perf.data file gathers. */
#ifndef TRACEMILL_EXTRACT_PERF_RECORDING_STATE_H
#define TRACEMILL_EXTRACT_PERF_RECORDING_STATE_H

#include "stages/extract/perf/coresight.h"
#include "stages/extract/perf/file.h"
#include "stages/extract/perf/fragments.h"
#include "stages/extract/perf/spe_header.h"

struct recording {
    struct perf_file file;
    struct history history;
    struct coresight coresight;
    struct spe_header spe;
    struct aux_records aux;
    struct clock_record clock;
    struct profile problems;
    struct moment latest;
    bool has_foreign_trace;
    uint64_t lost_records, lost_samples, samples;
    struct {
        uint64_t count, nanoseconds;
        struct table since; /* by stream ID */
    } throttles;
    bool has_side_band, has_kernel_map, has_kernel_samples;
};

enum event_source recording_source_of(const struct recording *recording,
                                      const struct perf_event *event);

#endif
