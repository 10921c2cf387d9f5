/* Asks the debuginfod servers that DEBUGINFOD_URLS names for the files of a build. Their library
 * keeps what it fetches in a cache of its own. Safe to call from any thread. */
#ifndef TRACEMILL_IMAGE_FIND_SERVERS_H
#define TRACEMILL_IMAGE_FIND_SERVERS_H

#include <stdbool.h>

bool servers_are_named(void);
/* Each returns the interned path of a copy on this machine, or NULL. The caller checks the file. */
const char *servers_find_code(const char *build_id);
const char *servers_find_debug(const char *build_id);
/* `path` is as the compiler recorded it. */
const char *servers_find_source(const char *build_id, const char *path);

#endif
