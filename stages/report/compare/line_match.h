/* Which line of an earlier text each line of a later one is. */
#ifndef TRACEMILL_REPORT_COMPARE_LINE_MATCH_H
#define TRACEMILL_REPORT_COMPARE_LINE_MATCH_H

#include "stages/report/model/catalog.h"

/* Indexed by the later line, from 1; 0 for a line that is new or edited. The caller frees it. */
uint64_t *line_match(struct file_subject *before, struct file_subject *after);

#endif
