/* Turns one perf.data into records. */
#ifndef TRACEMILL_EXTRACT_RECORDING_H
#define TRACEMILL_EXTRACT_RECORDING_H

#include "pipeline/options.h"
#include "pipeline/stream/writer.h"
#include "stages/extract/input.h"

bool recording_extract(const struct input *input, const struct options *options, struct writer *out,
                       struct error *error);

#endif
