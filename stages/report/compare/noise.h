/* Whether each change is more than noise: that of sampling, of repeats and of the history's nights.
 * docs/nightly.md gives the method. */
#ifndef TRACEMILL_REPORT_COMPARE_NOISE_H
#define TRACEMILL_REPORT_COMPARE_NOISE_H

#include "stages/report/compare/change.h"

/* Sets `chance`, `noise` and `pace` of those that are judged, and adds the repeats' to their
 * `spread`. Returns how many share the risk of a false alarm. */
size_t noise_assess(struct change_list *changes, const struct figures *before,
                    const struct figures *after);

#endif
