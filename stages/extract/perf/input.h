/* One input, mapped into memory: a file, perf's directory form, or a pipe spooled to disk. */
#ifndef TRACEMILL_EXTRACT_PERF_INPUT_H
#define TRACEMILL_EXTRACT_PERF_INPUT_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/error.h"
#include "pipeline/stream/run_name.h"

struct input {
    const char *name;   /* as the user gave it */
    const char *origin; /* its absolute path; empty for a pipe */
    const char *file;   /* where another process can read `content`; NULL for a pipe */
    bool is_directory;
    int descriptor;
    unsigned depth; /* the number of archives that it lies in */
    struct bytes content;
    struct run_namer *namer;
};

bool input_open(struct input *input, const char *path, struct error *error);
/* Fills in `content`, for an input whose `descriptor` is set. */
bool input_map(struct input *input, struct error *error);
/* Fills the error from errno, and is false. */
bool input_cannot_spool(const struct input *input, struct error *error);
void input_close(struct input *input);

#endif
