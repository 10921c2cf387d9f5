/* The global variables that sampled loads and stores touched. */
#ifndef TRACEMILL_SYMBOLIZE_VARIABLES_H
#define TRACEMILL_SYMBOLIZE_VARIABLES_H

#include "pipeline/stream/writer.h"
#include "stages/symbolize/subjects.h"

/* `debug` may be NULL, or the same as `image`. */
void variables_write(const struct subject *subject, const struct image *image,
                     const struct image *debug, struct writer *out);

#endif
