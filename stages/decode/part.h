/* Decodes the records of one input. */
#ifndef TRACEMILL_DECODE_PART_H
#define TRACEMILL_DECODE_PART_H

#include "pipeline/cli/options.h"
#include "pipeline/stream/writer.h"

struct part;

struct part *part_new(const struct options *options, const char *origin);
bool part_take(struct part *part, const struct record *record, struct error *error);
/* Writes the results, unless `out` is NULL, and frees the part. */
void part_finish(struct part *part, struct writer *out);

#endif
