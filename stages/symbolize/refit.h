/* Fits the records that were kept for one recording of a whole build to another recording. Only two
 * things differ: which functions without lines have their code, and which inlined copies a name. */
#ifndef TRACEMILL_SYMBOLIZE_REFIT_H
#define TRACEMILL_SYMBOLIZE_REFIT_H

#include "stages/symbolize/cache/description.h"
#include "stages/symbolize/functions.h"

/* Writes what functions_write() and the writers after it would. Of `tiling`, the anchors and the
 * debug information are not needed. */
void refit_write(struct description_entry *entry, const struct tiling *tiling,
                 const struct sources *sources, struct writer *out);

#endif
