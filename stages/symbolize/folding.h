/* Identical code folding: one copy of the code serves for several functions of the source. */
#ifndef TRACEMILL_SYMBOLIZE_FOLDING_H
#define TRACEMILL_SYMBOLIZE_FOLDING_H

#include "stages/symbolize/anchors.h"

/* Marks the anchors that serve for several functions, and makes each of the other functions a
 * definition of FATE_FOLDED. Any other definition that has code gets its address. */
void folding_find(struct anchors *anchors, const struct symbols *symbols, struct debug_info *debug);

#endif
