/* What perf notes about the machine and the run: feature sections, or records in pipe mode. */
#ifndef TRACEMILL_EXTRACT_PERF_FEATURES_H
#define TRACEMILL_EXTRACT_PERF_FEATURES_H

#include "pipeline/cli/options.h"
#include "pipeline/stream/record.h"
#include "stages/extract/simpleperf/simpleperf.h"

struct perf_features {
    struct recording_record recording;
    struct words command;
    struct bytes tracing_data; /* the formats of the tracepoints; points into the file */
    struct table build_id_by_path;
    struct simpleperf simpleperf;
};

void perf_features_read(struct perf_features *features, struct perf_events *events,
                        uint64_t feature, struct bytes body);
void perf_features_add_build_id(struct perf_features *features, uint16_t misc, struct bytes body);
/* In hex; empty if the recording has none for that path. */
const char *perf_features_build_id(const struct perf_features *features, const char *path);
void perf_features_free(struct perf_features *features);

#endif
