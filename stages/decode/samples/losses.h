/* Says how many samples have frames with no names, and how many were cut. */
#ifndef TRACEMILL_DECODE_SAMPLES_LOSSES_H
#define TRACEMILL_DECODE_SAMPLES_LOSSES_H

#include "stages/decode/samples/threads.h"

void stack_losses_report(const struct paths *paths, const struct threads *threads,
                         const struct modules *modules, struct profile *out);

#endif
