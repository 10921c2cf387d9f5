/* The snapshot folders of Arm's debuggers and of OpenCSD. Each trace buffer becomes a part. */
#ifndef TRACEMILL_EXTRACT_SNAPSHOT_SNAPSHOT_H
#define TRACEMILL_EXTRACT_SNAPSHOT_SNAPSHOT_H

#include "pipeline/stream/run_name.h"
#include "pipeline/stream/writer.h"

/* Whether `path` is such a folder, or the snapshot.ini in one. */
bool snapshot_is_at(const char *path);
bool snapshot_extract(const char *path, struct run_namer *namer, struct writer *out,
                      struct error *error);

#endif
