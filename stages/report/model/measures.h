/* The events that have call graphs. */
#ifndef TRACEMILL_REPORT_MODEL_MEASURES_H
#define TRACEMILL_REPORT_MODEL_MEASURES_H

#include "pipeline/base/memory.h"
#include "pipeline/stream/profile.h"

struct measure_list {
    const struct measure_record **items;
    size_t count, capacity;
};

/* Those with samples, the one that says most first. The caller frees the list with vec_free(). */
struct measure_list measures_ranked(const struct profile *profile);
/* What `samples` counts, in the singular. */
const char *measure_sample_unit(const struct measure_record *measure);
/* Whether `period` is in nanoseconds. */
bool measure_is_time(const struct measure_record *measure);

#endif
