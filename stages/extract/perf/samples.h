/* Samples, each with its place in the history. */
#ifndef TRACEMILL_EXTRACT_PERF_SAMPLES_H
#define TRACEMILL_EXTRACT_PERF_SAMPLES_H

#include "stages/extract/perf/file.h"
#include "stages/extract/perf/history.h"

/* Walks the file's records again, after the history is written, and writes its problems too. */
void samples_extract(struct perf_file *file, const struct history *history,
                     const struct options *options, struct writer *out);

#endif
