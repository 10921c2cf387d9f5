/* Names a file by as much of its path as tells it from others of its name. */
#ifndef TRACEMILL_REPORT_RENDER_NAMESAKES_H
#define TRACEMILL_REPORT_RENDER_NAMESAKES_H

#include "pipeline/base/table.h"
#include "pipeline/cli/options.h"

/* Adds those of `paths` that need more than their last part to `namesakes`. Uses `paths` up. */
void namesakes_add(struct table *namesakes, struct words *paths);
/* A tail of `path`. */
const char *namesakes_label(const struct table *namesakes, const char *path);

#endif
