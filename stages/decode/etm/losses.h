/* Puts into words what decoding lost. */
#ifndef TRACEMILL_DECODE_ETM_LOSSES_H
#define TRACEMILL_DECODE_ETM_LOSSES_H

#include "stages/decode/etm/flow/tally.h"

void losses_report_figures(const uint64_t figures[FIGURE_COUNT], bool is_snapshot,
                           struct profile *out);
void losses_report_doubts(const struct module *module, uint64_t count, bool is_snapshot,
                          struct profile *out);
void losses_report_contradictions(const struct module *module,
                                  const struct evidence_record *evidence, struct profile *out);

#endif
