/* Finds the files that a recording names: under --symfs, in the build-ID cache, in a perf archive,
 * or on this machine if the build ID proves it is the same file. Safe to call from any thread. */
#ifndef TRACEMILL_IMAGE_FINDER_H
#define TRACEMILL_IMAGE_FINDER_H

#include "pipeline/image/image.h"
#include "pipeline/options.h"

struct finder;

struct finding {
    const struct image *image; /* NULL unless the status is IMAGE_UNVERIFIED or IMAGE_VERIFIED */
    enum image_status status;
    const char *identity;
    const char *refused; /* for IMAGE_WRONG, where the file with another build ID is */
};

/* `origin` is the recording's path, or empty. Images stay open until the finder is freed. */
struct finder *finder_new(const struct options *options, const char *origin);
void finder_free(struct finder *finder);

/* `path` and `build_id` are as recorded, and interned; the ID may be empty. */
struct finding finder_find(struct finder *finder, const char *path, const char *build_id);
/* The separate debug file of an image recorded as `path`, by build ID or debug link; or NULL. */
const struct image *finder_find_debug(struct finder *finder, const char *path,
                                      const struct image *image);
/* Why an archive could not be read, as a sentence; NULL if nothing went wrong. */
const char *finder_complaint(const struct finder *finder);

#endif
