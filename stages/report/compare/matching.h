/* Finds the same image, file or function in another run, across rebuilds and moves. */
#ifndef TRACEMILL_REPORT_COMPARE_MATCHING_H
#define TRACEMILL_REPORT_COMPARE_MATCHING_H

#include "stages/report/model/figures.h"

/* For each target of `from`, the same one in `to`, or NULL. The caller frees it. */
const struct target **figures_match(const struct figures *from, const struct figures *to);

#endif
