/* Finds the files that a recording names: under --symfs, in the build-ID cache, in a perf archive,
 * or on this machine if the build ID proves it is the same file. Safe to call from any thread. */
#ifndef TRACEMILL_IMAGE_FIND_FINDER_H
#define TRACEMILL_IMAGE_FIND_FINDER_H

#include "pipeline/cli/options.h"
#include "pipeline/image/find/finding.h"
#include "pipeline/image/kernel/kallsyms.h"

struct finder;

/* `origin` is the recording's path, or empty. Images stay open until the finder is freed. */
struct finder *finder_new(const struct options *options, const char *origin);
void finder_free(struct finder *finder);

/* `path` and `build_id` are as recorded, and interned; the ID may be empty. */
struct finding finder_find(struct finder *finder, const char *path, const char *build_id);
/* The separate debug file of an image recorded as `path`, by build ID or debug link; or NULL. */
const struct image *finder_find_debug(struct finder *finder, const char *path,
                                      const struct image *image);
/* Maps a text file that the user supplied, under --symfs or beside the recording. */
bool finder_map_text(const struct finder *finder, const char *path, struct bytes *text);

/* From kcore_dir or --kallsyms; or else, given the kernel's build ID, from a cache or an archive.
 * Empty if there is none. */
const struct kallsyms *finder_kallsyms(struct finder *finder, const char *build_id);
/* The kernel and its modules get their code from the recording's kcore, unless it is refused. */
bool finder_has_kcore(const struct finder *finder);
void finder_refuse_kcore(struct finder *finder, const char *cause);
/* As a sentence; NULL if it was not refused. */
const char *finder_kcore_refusal(const struct finder *finder);

/* Why an archive could not be read, as a sentence; NULL if nothing went wrong. */
const char *finder_complaint(const struct finder *finder);

#endif
