/* Recordings and profiles that come compressed, or in a tar or zip file. */
#ifndef TRACEMILL_EXTRACT_INPUTS_MEMBERS_H
#define TRACEMILL_EXTRACT_INPUTS_MEMBERS_H

#include "stages/extract/perf/input.h"

/* `name` is the member's in the archive; NULL for a lone compressed file. */
typedef bool member_handler(void *context, struct input *member, const char *name,
                            struct error *error);

/* Unpacks each into a scratch file. Sets `*is_packed` to whether `packed` is of that kind at all.
 */
bool members_read(const struct input *packed, bool *is_packed, member_handler *handle,
                  void *context, struct error *error);

#endif
