/* The outcome of the search for one image. */
#ifndef TRACEMILL_IMAGE_FIND_FINDING_H
#define TRACEMILL_IMAGE_FIND_FINDING_H

#include "pipeline/image/image.h"
#include "pipeline/stream/values.h"

struct finding {
    const struct image *image; /* NULL unless the status is IMAGE_UNVERIFIED or IMAGE_VERIFIED */
    enum image_status status;
    const char *identity;
    const char *refused; /* where a file of another build is, if nothing better was found */
    /* Why a file that is there could not be used, as a sentence; NULL if there was none. */
    const char *obstacle;
    struct bytes file; /* as it was found, before any linking or kcore; empty if none was */
};

#endif
