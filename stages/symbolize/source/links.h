/* A source that is reached through a symbolic link is the file that the link leads to. */
#ifndef TRACEMILL_SYMBOLIZE_SOURCE_LINKS_H
#define TRACEMILL_SYMBOLIZE_SOURCE_LINKS_H

#include "pipeline/base/table.h"
#include "pipeline/base/words.h"

/* Zero all but `roots` to start. */
struct links {
    const struct words *roots; /* of --symfs */
    struct table real_paths;
};

/* The path without its links, except those that also lead to `build_folder`: the user knows the
 * project by that name. `path` itself if the file is not at hand. All are interned. */
const char *links_resolve(struct links *links, const char *path, const char *build_folder);
void links_free(struct links *links);

#endif
