/* What Android's simpleperf adds to the perf.data format. */
#ifndef TRACEMILL_EXTRACT_SIMPLEPERF_SIMPLEPERF_H
#define TRACEMILL_EXTRACT_SIMPLEPERF_SIMPLEPERF_H

#include "pipeline/base/text.h"
#include "pipeline/stream/writer.h"
#include "stages/extract/format/events.h"
#include "stages/extract/format/records.h"

enum simpleperf_feature {
    SIMPLEPERF_OLD_SYMBOLS = 128,
    SIMPLEPERF_METADATA = 129,
    SIMPLEPERF_SYMBOLS = 132,
    SIMPLEPERF_BRANCH_LISTS = 133,
    SIMPLEPERF_FIRST_MAPS = 134,
};

/* Marks the map of code that a JIT compiler made. Its symbols have run-time addresses. */
enum { SIMPLEPERF_PROTECTION_JIT = 0x4000 };

struct simpleperf {
    bool is_present, has_branch_lists;
    struct bytes symbols, old_symbols, first_maps; /* in the file */
    struct text kallsyms, tracing_data;
    struct table map_offsets; /* by path, of its first executable map */
    struct table jit_paths;
};

void simpleperf_read_feature(struct simpleperf *simpleperf, struct recording_record *recording,
                             struct perf_events *events, uint64_t feature, struct bytes body);
void simpleperf_take_record(struct simpleperf *simpleperf, struct perf_events *events,
                            const struct perf_record *record);
/* Notes what its symbols need to know of a map, and mends it. False if the map is to be left out.
 */
bool simpleperf_take_map(struct simpleperf *simpleperf, struct map_record *map,
                         uint32_t protection);
void simpleperf_write_symbols(const struct simpleperf *simpleperf, struct writer *out);
void simpleperf_free(struct simpleperf *simpleperf);

#endif
