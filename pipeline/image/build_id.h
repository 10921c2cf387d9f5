/* How a recording names a file. Build IDs are lower-case hex. Older recordings cut or pad each one
 * to 20 bytes. */
#ifndef TRACEMILL_IMAGE_BUILD_ID_H
#define TRACEMILL_IMAGE_BUILD_ID_H

#include <stdbool.h>

enum { RECORDED_ID_DIGITS = 40 };

bool build_id_matches(const char *recorded, const char *actual);
/* One interned spelling for all the IDs that match each other. */
const char *build_id_key(const char *id);
/* Whether it is safe to make a path from it. */
bool build_id_is_valid(const char *id);

/* The kernel adds " (deleted)" to the path of a file that was unlinked or replaced. Interned. */
const char *path_before_deletion(const char *path);

/* Whether the map is of memory that no file on a disk backs. */
bool path_is_anonymous(const char *path);

#endif
