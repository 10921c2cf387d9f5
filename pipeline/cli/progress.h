/* How the decode stage tells the driver how far it is. */
#ifndef TRACEMILL_CLI_PROGRESS_H
#define TRACEMILL_CLI_PROGRESS_H

#include <stdint.h>

/* Names the descriptor to write to. Without it, nobody is watching. */
#define PROGRESS_VARIABLE "TRACEMILL_PROGRESS_FD"

struct progress {
    uint64_t total_bytes, done_bytes; /* each adds to what was sent before */
};

/* Safe to call from any thread. */
void progress_send(struct progress progress);

#endif
