/* The objects and archives of --cover. Each is an image without code, all of whose functions and
 * lines are "removed", so that those which were linked into another image count only there. */
#ifndef TRACEMILL_SYMBOLIZE_UNLINKED_H
#define TRACEMILL_SYMBOLIZE_UNLINKED_H

#include "pipeline/base/error.h"
#include "pipeline/cli/options.h"
#include "pipeline/image/objects.h"
#include "pipeline/stream/writer.h"

/* Fails if none of the objects can be described. */
bool unlinked_check(const struct objects *objects, const char *path, struct error *error);
void unlinked_describe(const struct objects *objects, struct image_record record,
                       const struct options *options, struct writer *out);

#endif
