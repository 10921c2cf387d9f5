/* What each event's samples count toward. On a machine with several kinds of core, perf opens one
 * event for each kind, and those are joined again. */
#ifndef TRACEMILL_EXTRACT_PERF_SAMPLE_NAMES_H
#define TRACEMILL_EXTRACT_PERF_SAMPLE_NAMES_H

#include "stages/extract/format/events.h"

/* As in a `measure_part` record. All are NULL for an event that goes by its own name. */
struct sample_name {
    const char *whole, *part, *core;
};

/* One for each event. The caller frees the array. */
struct sample_name *sample_names_find(const struct perf_events *events);

#endif
