/* Which line of an earlier text each line of a later one is. */
#ifndef TRACEMILL_ANALYSIS_LINE_MATCH_H
#define TRACEMILL_ANALYSIS_LINE_MATCH_H

#include "pipeline/base/bytes.h"

/* Indexed by the later line, from 1; 0 for a line that is new or edited. The caller frees it.
 * `count` gets the number of later lines. */
uint64_t *line_match(struct bytes before, struct bytes after, size_t *count);

#endif
