/* The story of a recording's threads and maps, put in order. */
#ifndef TRACEMILL_EXTRACT_PERF_HISTORY_H
#define TRACEMILL_EXTRACT_PERF_HISTORY_H

#include "pipeline/stream/writer.h"
#include "stages/extract/perf/file.h"
#include "stages/extract/perf/history_entry.h"

struct history {
    struct history_entries entries;
    VEC(struct moment) moments; /* of the entries, once they are in order */
};

int moment_compare(struct moment left, struct moment right);

/* Takes the record if it is one that tells of threads or maps. */
void history_add(struct history *history, struct simpleperf *simpleperf,
                 const struct perf_record *record, struct moment moment);
/* Call after the last record. Works out which file each map is of, and adds the code of jitdumps.
 */
void history_trace_files(struct history *history, const struct perf_file *file,
                         const struct clock_record *clock, const struct options *options,
                         struct writer *out);
/* Puts the entries in order and writes them, each with its place. */
void history_write(struct history *history, const struct perf_features *features,
                   struct writer *out);
/* After writing: the place of the last entry that is not later than `moment`, or 0. */
uint64_t history_place(const struct history *history, struct moment moment);
void history_free(struct history *history);

#endif
