/* Context switches and changes to the kernel's code. They need no order, so they are not kept but
 * written from a second walk over the file. */
#ifndef TRACEMILL_EXTRACT_PERF_SIDE_BAND_H
#define TRACEMILL_EXTRACT_PERF_SIDE_BAND_H

#include "pipeline/stream/writer.h"
#include "stages/extract/perf/file.h"

bool side_band_is(const struct perf_record *record);
void side_band_extract(struct perf_file *file, struct writer *out);

#endif
