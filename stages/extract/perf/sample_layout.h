/* The fields of a sample record, whichever of them its event asked for. */
#ifndef TRACEMILL_EXTRACT_PERF_SAMPLE_LAYOUT_H
#define TRACEMILL_EXTRACT_PERF_SAMPLE_LAYOUT_H

#include "pipeline/stream/record.h"
#include "stages/extract/format/events.h"
#include "stages/extract/format/records.h"

/* The counters that were read with a sample: each a value and then its event's ID. */
struct counter_readings {
    struct bytes entries; /* empty if there are none, or they have no IDs */
    size_t entry_size, id_offset;
};

/* Fills all of `sample` but its event and place; its bytes point into the record.
 * False if the record is shorter than its fields. */
bool sample_layout_read(const struct perf_event *event, const struct perf_record *record,
                        struct sample_record *sample, struct counter_readings *readings);

#endif
