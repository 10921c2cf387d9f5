/* The places in which the finder looks for a file, and their order. */
#ifndef TRACEMILL_IMAGE_FIND_SEARCH_H
#define TRACEMILL_IMAGE_FIND_SEARCH_H

#include "pipeline/base/table.h"
#include "pipeline/cli/options.h"
#include "pipeline/image/find/archive.h"
#include "pipeline/image/find/finding.h"

struct search_path {
    const struct options *options;
    const char *origin;  /* the recording's path, or empty */
    struct words caches; /* folders that hold a .build-id tree */
    VEC(struct image_archive *) archives;
    struct table files;       /* path → image */
    VEC(struct image *) made; /* in memory: bare code, and unpacked or linked debug files */
};

/* It owns the images that searches return, and is for one thread at a time. */
void search_path_init(struct search_path *search_path, const struct options *options,
                      const char *origin);
void search_path_free(struct search_path *search_path);

struct finding search_for_code(struct search_path *search_path, const char *path,
                               const char *build_id);
const struct image *search_for_debug(struct search_path *search_path, const char *path,
                                     const struct image *image);

#endif
