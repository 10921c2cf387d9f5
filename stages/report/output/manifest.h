/* The list of the files in a report folder that Tracemill wrote. */
#ifndef TRACEMILL_REPORT_OUTPUT_MANIFEST_H
#define TRACEMILL_REPORT_OUTPUT_MANIFEST_H

#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/options.h"

#define MANIFEST_NAME ".tracemill-files"

/* A zeroed one is empty. */
struct manifest {
    struct words names; /* interned, in the order added */
    struct table index;
};

/* False, and adds nothing, for a name that is there already or could lead out of the folder. */
bool manifest_add(struct manifest *manifest, const char *name);
bool manifest_has(const struct manifest *manifest, const char *name);
/* Adds the names in a stored manifest, if there is one at `path`. */
void manifest_read(struct manifest *manifest, const char *path);
/* For a report in `folder` that has lost its manifest, as CI artifacts lose their dot files: takes
 * its pages, and the files that the `next` report has too. Adds nothing if there is no report. */
void manifest_recover(struct manifest *manifest, const char *folder, const struct manifest *next);
void manifest_print(const struct manifest *manifest, struct text *out);
void manifest_free(struct manifest *manifest);

#endif
