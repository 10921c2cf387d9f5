/* Starts the stage programs, joined by pipes, and waits for them. */
#ifndef TRACEMILL_DRIVER_CHAIN_H
#define TRACEMILL_DRIVER_CHAIN_H

#include "pipeline/cli/options.h"

struct chain {
    bool runs[STAGE_COUNT];
    struct words arguments[STAGE_COUNT];
    bool shows_progress;
};

/* The last stage's exit code, or EXIT_FAILED if any stage failed. A stage explains its own
 * failure; `error` is filled in for one that could not. */
enum exit_code chain_run(const struct chain *chain, struct error *error);

#endif
