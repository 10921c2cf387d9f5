/* The report folder. Files are drafted inside it, under a lock, and take their places only when all
 * are written. A manifest lists them, so that no other file is ever replaced or deleted. */
#ifndef TRACEMILL_REPORT_OUTPUT_FOLDER_H
#define TRACEMILL_REPORT_OUTPUT_FOLDER_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/error.h"

struct folder;

/* Makes the folder if need be, and waits for any other job that is writing to it. NULL on failure.
 * Until folder_close(), a signal to stop makes the next write fail instead. */
struct folder *folder_open(const char *path, struct error *error);

/* `name` is FILE or SUBFOLDER/FILE, of letters, digits and "._-". */
bool folder_write(struct folder *folder, const char *name, struct bytes content,
                  struct error *error);
/* The same for a caller that writes and closes the descriptor itself; -1 on failure. */
int folder_create(struct folder *folder, const char *name, struct error *error);
/* Fills the error from errno, and is false. */
bool folder_cannot_write(const struct folder *folder, const char *name, struct error *error);

/* Of the files written so far. */
size_t folder_file_count(const struct folder *folder);
uint64_t folder_size_without(const struct folder *folder, const char *name);

/* Moves the files into place in the order written, and removes stale ones. */
bool folder_publish(struct folder *folder, struct error *error);
/* Drops whatever was not published, then obeys a signal to stop, if one came. Accepts NULL. */
void folder_close(struct folder *folder);

#endif
