/* The files that an image's DWARF led to, as bytes: each name with the path that it stood for, and
 * the other debug files that were looked at. */
#ifndef TRACEMILL_SYMBOLIZE_CACHE_SOURCE_LIST_H
#define TRACEMILL_SYMBOLIZE_CACHE_SOURCE_LIST_H

#include "pipeline/base/text.h"
#include "stages/symbolize/source/sources.h"

/* `places` is all that decides where those debug files are looked for. */
void source_list_add(struct text *list, const char *places, const struct sources *sources);
/* Fills empty `sources`, with its files in their old order. False if a name now leads elsewhere, or
 * a debug file has come, gone or changed. */
bool source_list_take(struct cursor *list, const char *places, struct sources *sources);

#endif
