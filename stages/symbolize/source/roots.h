/* Finds sources in the folders of --source-root, by the tail of their path. */
#ifndef TRACEMILL_SYMBOLIZE_SOURCE_ROOTS_H
#define TRACEMILL_SYMBOLIZE_SOURCE_ROOTS_H

#include "pipeline/base/words.h"

/* Whether the file is in one of them, once its links are followed. */
bool roots_hold(const struct words *roots, const char *path);
/* The file that the longest tail of the normal `path` names, without links and interned; or NULL.
 * A tail is the whole path, or has at least `fewest_steps`. */
const char *roots_find(const struct words *roots, const char *path, size_t fewest_steps);

#endif
