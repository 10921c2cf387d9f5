/* simpleperf can compress each trace buffer on its own. */
#ifndef TRACEMILL_EXTRACT_PERF_PACKED_TRACE_H
#define TRACEMILL_EXTRACT_PERF_PACKED_TRACE_H

#include "pipeline/stream/profile.h"
#include "stages/extract/perf/fragments.h"
#include "stages/extract/perf/input.h"

/* Unpacks such buffers into a scratch file, and points them at it. `*content` is that file's, for
 * file_unmap(). A buffer that is damaged keeps as much as could be unpacked. */
bool packed_trace_unpack(const struct input *input, struct aux_records *aux, struct bytes *content,
                         struct error *error);

#endif
