/* Files and paths. Functions that fail leave the cause in errno. */
#ifndef TRACEMILL_BASE_FILE_H
#define TRACEMILL_BASE_FILE_H

#include "pipeline/base/bytes.h"

/* Opens a regular file for reading; -1 for anything else, without blocking on a FIFO. */
int file_open_regular(const char *path);
/* Maps all of an open regular file. The descriptor may be closed afterwards. */
bool file_map_descriptor(int descriptor, struct bytes *content);
bool file_map(const char *path, struct bytes *content);
void file_unmap(struct bytes content);
/* From now on, a mapped file that shrinks ends the program with a message that names it. */
void file_explain_bus_errors(void);
/* Gives up the memory of a part of a map. It is read again if it is needed. */
void file_drop_pages(struct bytes part);
bool file_write_all(int descriptor, const void *data, size_t size);
/* A scratch file under $TMPDIR that has no name, so that nothing is left behind; -1 on failure. */
int file_open_scratch(void);
bool file_exists(const char *path);
bool file_is_directory(const char *path);
bool file_is_regular(const char *path);
/* Whether both lead to one file or folder. */
bool file_is_same(const char *left, const char *right);

const char *path_basename(const char *path);
/* These return interned strings. */
const char *path_directory(const char *path);
/* Removes empty, "." and ".." steps without touching the disk; ".." never climbs above "/". */
const char *path_normalize(const char *path);
/* With links resolved; `path` itself if it does not exist. */
const char *path_absolute(const char *path);
/* `path` below `root`, whatever ".." steps it has. */
const char *path_below(const char *root, const char *path);
/* The folder that holds the running program. */
const char *path_of_programs(void);

#endif
