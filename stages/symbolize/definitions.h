/* The functions and lines of the source that have no code of their own in an image. */
#ifndef TRACEMILL_SYMBOLIZE_DEFINITIONS_H
#define TRACEMILL_SYMBOLIZE_DEFINITIONS_H

#include "stages/symbolize/dwarf/debug_info.h"

/* Drops those of `debug` that have code after all, and asks for the text of the others. */
void definitions_settle(struct debug_info *debug, struct sources *sources);
/* Call after sources_find(). */
void definitions_write(const char *identity, const struct debug_info *debug,
                       const struct sources *sources, struct writer *out);

#endif
