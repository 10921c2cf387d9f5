/* Which images and source files the headline figures are about. */
#ifndef TRACEMILL_ANALYSIS_SCOPE_H
#define TRACEMILL_ANALYSIS_SCOPE_H

#include "pipeline/base/words.h"

/* Whether a glob matches all of `path`, or all that follows one of its slashes. */
bool scope_globs_match(const struct words *globs, const char *path);
bool scope_is_system_image(const char *path);
bool scope_is_system_source(const char *path);

#endif
