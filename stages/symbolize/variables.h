/* The global variables that sampled loads and stores touched. */
#ifndef TRACEMILL_SYMBOLIZE_VARIABLES_H
#define TRACEMILL_SYMBOLIZE_VARIABLES_H

#include "pipeline/image/data_objects.h"
#include "pipeline/stream/writer.h"
#include "stages/symbolize/subjects.h"

void variables_write(const struct subject *subject, const struct data_objects *objects,
                     struct writer *out);

#endif
