/* The items of --pid, --tid and --comm that choose no thread, as a mistyped one does. */
#ifndef TRACEMILL_DECODE_CONTEXT_UNMATCHED_H
#define TRACEMILL_DECODE_CONTEXT_UNMATCHED_H

#include "stages/decode/context/decode_context.h"

void unmatched_report(const struct decode_context *context, struct profile *out);

#endif
