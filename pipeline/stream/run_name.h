/* The names of runs. */
#ifndef TRACEMILL_STREAM_RUN_NAME_H
#define TRACEMILL_STREAM_RUN_NAME_H

#include "pipeline/base/table.h"
#include "pipeline/stream/record.h"

/* `path` without what every recording has: "unit/parse" for both "unit/parse.data.gz" and
 * "unit/parse/perf.data". The result is interned. */
const char *run_path(const char *path);
/* Only its last step, since the folders above it tend to change from night to night. */
const char *run_name_of(const char *path);

struct run_namer {
    const char *run; /* interned; of the input that is being read */
    bool is_named;
    struct table runs; /* the first of each recording's ID */
};

/* Puts the recording in that run. Equal files in two runs get an ID each, to stay apart. */
void run_namer_apply(struct run_namer *namer, struct recording_record *recording);

#endif
