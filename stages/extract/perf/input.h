/* One input, mapped into memory: a file, perf's directory form, or a pipe spooled to disk. */
#ifndef TRACEMILL_EXTRACT_PERF_INPUT_H
#define TRACEMILL_EXTRACT_PERF_INPUT_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/error.h"

struct input {
    const char *name;   /* as the user gave it */
    const char *origin; /* its absolute path; empty for a pipe */
    const char *file;   /* where another process can read `content`; NULL for a pipe */
    bool is_directory;
    int descriptor;
    struct bytes content;
};

bool input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

#endif
