/* Works out the metrics that add up, from the figures of a whole profile or of some recordings. */
#ifndef TRACEMILL_REPORT_MODEL_COUNTING_H
#define TRACEMILL_REPORT_MODEL_COUNTING_H

#include "stages/report/model/targets.h"

enum counting_depth {
    COUNT_TOTALS,
    COUNT_CODE_BUT_TRACE, /* where coverage records have its instructions and calls already */
    COUNT_CODE,
};

/* `facts` is merged. */
void counting_add(const struct naming *naming, const struct profile *facts,
                  enum counting_depth depth);
/* The SPE metrics of data types and their fields. They are known only for the whole profile, and
 * its estimates are multiplied by `scale`. */
void counting_add_types(const struct naming *naming, double scale);

#endif
