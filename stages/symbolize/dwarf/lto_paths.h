/* gcc's link-time optimizer names each source a second time, in the units that it makes. These
 * escape -ffile-prefix-map, unless that was also given to the linker. This finds the first name. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_LTO_PATHS_H
#define TRACEMILL_SYMBOLIZE_DWARF_LTO_PATHS_H

#include "pipeline/base/table.h"
#include "pipeline/base/words.h"
#include "stages/symbolize/source/sources.h"

/* All paths are normalized and interned. Zero it to start. */
struct lto_paths {
    struct table by_basename; /* → words */
    struct table known;       /* the paths, and their folders */
};

/* A path as a unit of the compiler proper has it. */
void lto_paths_add(struct lto_paths *paths, const char *path);
/* Renames the files of one unit of the optimizer. Returns the move that most of them made. */
struct path_move lto_paths_rename(const struct lto_paths *paths, struct words *files);
void lto_paths_free(struct lto_paths *paths);

#endif
