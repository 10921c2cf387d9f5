/* The places in which the finder looks for a file, and their order. */
#ifndef TRACEMILL_IMAGE_FIND_SEARCH_H
#define TRACEMILL_IMAGE_FIND_SEARCH_H

#include "pipeline/base/table.h"
#include "pipeline/image/find/archive.h"
#include "pipeline/image/find/kernel_files.h"

#include <pthread.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct finder {
    pthread_mutex_t lock;
    const struct options *options;
    const char *origin;
    struct kernel_files kernel;
    struct words caches; /* folders that hold a .build-id tree */
    VEC(struct image_archive *) archives;
    struct table files;    /* path → image, or NULL */
    struct table findings; /* path, build ID → finding */
};

/* The caller holds the lock. */
struct finding search_for_code(struct finder *finder, const char *path, const char *build_id);
const struct image *search_for_debug(struct finder *finder, const char *path,
                                     const struct image *image);

#endif
