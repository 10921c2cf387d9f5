/* The output of `perf archive` or `tracemill pack`: a tar file of a build-ID cache. It is read
 * once, only as far as look-ups need, and into memory. All who open one path share it, from any
 * thread. */
#ifndef TRACEMILL_IMAGE_FIND_ARCHIVE_H
#define TRACEMILL_IMAGE_FIND_ARCHIVE_H

#include "pipeline/image/image.h"

struct image_archive;

/* Opens nothing yet. `path` is interned. */
struct image_archive *image_archive_open(const char *path);
/* Its members stay in memory until another archive is opened: the next recording may name it too.
 */
void image_archive_close(struct image_archive *archive);

/* The member number `index`, from 0, of those filed under a build ID; NULL after the last.
 * The archive owns it. */
const struct image *image_archive_find(struct image_archive *archive, const char *build_id,
                                       size_t index);
/* The kallsyms filed under a kernel's build ID; empty if there is none. The archive owns it. */
struct bytes image_archive_kallsyms(struct image_archive *archive, const char *build_id);
/* The same for the copies of a vdso, whatever their IDs. */
const struct image *image_archive_vdso(struct image_archive *archive, size_t index);
/* A file that a recording has no build ID for is filed under that recording's ID and its path, so
 * that it never stands for another recording's. The content is empty if there is none. */
const char *image_archive_name(const char *recording, const char *path);
struct bytes image_archive_file(struct image_archive *archive, const char *recording,
                                const char *path);
const struct image *image_archive_at(struct image_archive *archive, const char *recording,
                                     const char *path);
/* Opens it now, so that a file that is no archive has a complaint even if nothing is looked up. */
void image_archive_check(struct image_archive *archive);
/* Why reading stopped early, as a sentence; NULL if it did not. */
const char *image_archive_complaint(struct image_archive *archive);

/* Reads a file that may be compressed with gzip, xz, zstd or bzip2. Returns NULL, or why it could
 * not. Give the content to file_unmap(). */
const char *file_unpack(const char *path, struct bytes *content);
/* Opens a compressed ELF file in memory, which is not needed afterwards; or NULL. */
struct image *image_unpack(struct bytes packed, const char *location);

#endif
