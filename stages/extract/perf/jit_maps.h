/* Makes a map of each function in the jitdumps that processes announced, at the time it was placed.
 */
#ifndef TRACEMILL_EXTRACT_PERF_JIT_MAPS_H
#define TRACEMILL_EXTRACT_PERF_JIT_MAPS_H

#include "pipeline/stream/writer.h"
#include "stages/extract/perf/local_files.h"

struct jit_search {
    const struct perf_file *file;
    const struct clock_record *clock;
    const struct options *options;
    struct local_files *local;
    struct writer *out; /* for problems */
};

/* The entries must be in order, and need sorting again. */
void jit_maps_add(struct history_entries *entries, struct jit_search search);

#endif
