/* Turns one perf.data into records. */
#ifndef TRACEMILL_EXTRACT_PERF_RECORDING_H
#define TRACEMILL_EXTRACT_PERF_RECORDING_H

#include "pipeline/cli/options.h"
#include "pipeline/stream/writer.h"
#include "stages/extract/perf/input.h"

bool recording_extract(const struct input *input, const struct options *options, struct writer *out,
                       struct error *error);

#endif
