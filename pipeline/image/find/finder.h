/* Finds the files that a recording names: under --symfs, in the build-ID cache, in a perf archive,
 * or on this machine if the build ID proves it is the same file. Safe to call from any thread. */
#ifndef TRACEMILL_IMAGE_FIND_FINDER_H
#define TRACEMILL_IMAGE_FIND_FINDER_H

#include "pipeline/cli/options.h"
#include "pipeline/image/find/finding.h"
#include "pipeline/image/find/search_path.h"
#include "pipeline/image/kernel/kallsyms.h"

struct finder;

/* `origin` is the recording's path, or empty. Images stay open until the finder is freed. */
struct finder *finder_new(const struct options *options, const char *origin);
void finder_free(struct finder *finder);

/* Call before the first search, to find what `tracemill pack` filed under that recording. */
void finder_set_recording(struct finder *finder, const char *id);

/* `path` is as recorded. `build_id` may be empty, or any identity. Both are interned. */
struct finding finder_find(struct finder *finder, const char *path, const char *build_id);
/* The separate debug file of an image recorded as `path`, by build ID or debug link; or NULL. */
const struct image *finder_find_debug(struct finder *finder, const char *path,
                                      const struct image *image);
/* The same, but only a file, and as it is on the disk. */
const struct image *finder_find_debug_file(struct finder *finder, const char *path,
                                           const struct image *image);
/* See search_path.h for these two. */
struct side_file finder_find_side_file(struct finder *finder, const char *path, bool is_local);
const char *finder_only_vdso(struct finder *finder, uint16_t machine);

/* The recording seems to be of this boot. It has `symbol` at `address`, unless that is 0. */
void finder_allow_running_kernel(struct finder *finder, const char *symbol, uint64_t address);
/* From kcore_dir, --kallsyms or the running kernel; or else, unless `build_id` is NULL, from a
 * cache or an archive. Empty if there is none. */
const struct kallsyms *finder_kallsyms(struct finder *finder, const char *build_id);
/* What that list was read from, if it has been. */
struct bytes finder_kallsyms_text(const struct finder *finder);
/* The kernel and its modules get their code from the recording's kcore, unless it is refused. */
bool finder_has_kcore(const struct finder *finder);
void finder_refuse_kcore(struct finder *finder, const char *cause);
/* As a sentence; NULL if it was not refused. */
const char *finder_kcore_refusal(const struct finder *finder);

/* Why an archive could not be read, as a sentence; NULL if nothing went wrong. */
const char *finder_complaint(const struct finder *finder);
/* Hands over what else could not be used, until it is false. Not while other threads search. */
bool finder_take_complaint(struct finder *finder, struct complaint *complaint);

#endif
