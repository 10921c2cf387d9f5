/* `tracemill pack`: the files that decoding used, as the members of an archive. */
#ifndef TRACEMILL_DECODE_CONTEXT_PACK_H
#define TRACEMILL_DECODE_CONTEXT_PACK_H

#include "stages/decode/context/decode_context.h"

/* Call once every module that the results name has been described. */
void pack_write(struct decode_context *context, struct writer *out);

#endif
