/* The order in which the places of a search path are tried for an image. */
#ifndef TRACEMILL_IMAGE_FIND_SEARCH_H
#define TRACEMILL_IMAGE_FIND_SEARCH_H

#include "pipeline/image/find/finding.h"
#include "pipeline/image/find/search_path.h"

/* `build_id` may be any identity: see image_identity(). */
struct finding search_for_code(struct search_path *search_path, const char *path,
                               const char *build_id);
/* The file as it is. */
const struct image *search_for_debug_file(struct search_path *search_path, const char *path,
                                          const struct image *image);
/* The same, but linked if it is a module's; or else the image's own MiniDebugInfo. */
const struct image *search_for_debug(struct search_path *search_path, const char *path,
                                     const struct image *image);

#endif
