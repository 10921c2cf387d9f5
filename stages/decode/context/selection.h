/* Notes that the options leave a part of the recording out, and each item that chooses no thread.
 */
#ifndef TRACEMILL_DECODE_CONTEXT_SELECTION_H
#define TRACEMILL_DECODE_CONTEXT_SELECTION_H

#include "stages/decode/context/decode_context.h"

void selection_report(const struct decode_context *context, struct profile *out);

#endif
