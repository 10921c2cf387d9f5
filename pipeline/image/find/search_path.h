/* The folders and archives in which one recording's files are looked for. */
#ifndef TRACEMILL_IMAGE_FIND_SEARCH_PATH_H
#define TRACEMILL_IMAGE_FIND_SEARCH_PATH_H

#include "pipeline/analysis/problems.h"
#include "pipeline/cli/options.h"
#include "pipeline/image/find/archive.h"
#include "pipeline/image/find/shelf.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* A file was there, and could not be used. */
struct complaint {
    enum problem_cause cause;
    struct problem_details details;
};

struct search_path {
    const struct options *options;
    const char *origin;    /* the recording's path, or empty */
    const char *recording; /* its ID; NULL if unknown */
    struct words caches;   /* folders that hold a .build-id tree */
    size_t given_caches;   /* the first so many are the user's choice */
    VEC(struct image_archive *) archives;
    struct shelf shelf;
    VEC(struct complaint) complaints;
};

/* It owns all that searches return, and is for one thread at a time. */
void search_path_init(struct search_path *search_path, const struct options *options,
                      const char *origin);
void search_path_free(struct search_path *search_path);
void search_path_put_complaint(struct search_path *search_path, struct complaint complaint);
#define search_path_complain(search_path, cause, ...)                                              \
    search_path_put_complaint(search_path, (struct complaint){cause, {__VA_ARGS__}})

/* A file that a process wrote for perf, which has no build ID. */
struct side_file {
    struct bytes content; /* empty if none could be read */
    const char *location;
};

/* Looks under --symfs, at `path` itself if `is_local`, beside the recording, and in archives. */
struct side_file search_path_side_file(struct search_path *search_path, const char *path,
                                       bool is_local);
/* The ID of the one vdso for that machine in the caches and archives that the user gave. Empty if
 * there is none, or several. */
const char *search_path_only_vdso(struct search_path *search_path, uint16_t machine);

#endif
