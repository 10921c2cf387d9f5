/* simpleperf can compress each trace buffer on its own. */
#ifndef TRACEMILL_EXTRACT_PERF_PACKED_TRACE_H
#define TRACEMILL_EXTRACT_PERF_PACKED_TRACE_H

#include "pipeline/stream/profile.h"
#include "stages/extract/perf/fragments.h"

/* Unpacks such buffers into a scratch file, and points them at it. Returns that file's content,
 * for file_unmap(). A buffer that cannot be unpacked whole keeps as much as could be. */
struct bytes packed_trace_unpack(struct aux_records *aux);

#endif
