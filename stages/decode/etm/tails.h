/* For --last: finds the ends of fragments that hold each thread's last instructions or calls. */
#ifndef TRACEMILL_DECODE_ETM_TAILS_H
#define TRACEMILL_DECODE_ETM_TAILS_H

#include "stages/decode/context/decode_context.h"
#include "stages/decode/context/exits.h"
#include "stages/decode/context/piece.h"

/* `pieces` are all of the whole fragments, in order. Cuts each down to the end that is needed,
 * which is empty for most. */
void tails_cut(struct piece *pieces, size_t count, struct decode_context *context,
               const struct exits *exits);

#endif
