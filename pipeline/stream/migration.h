/* Fills in the fields that release 1 did not store, so that no other code need know of it. */
#ifndef TRACEMILL_STREAM_MIGRATION_H
#define TRACEMILL_STREAM_MIGRATION_H

#include "pipeline/stream/record.h"
#include "pipeline/stream/run_name.h"

void migrate_problem(struct problem_record *problem);
void migrate_spe_latency(struct spe_latency_record *latency);

/* Leaves a record that lacks nothing as it is. */
static inline void migrate_record(struct record *record) {
    if (record->type == RECORD_PROBLEM)
        migrate_problem(&record->as.problem);
    else if (record->type == RECORD_SPE_LATENCY)
        migrate_spe_latency(&record->as.spe_latency);
    else if (record->type == RECORD_RECORDING && !*record->as.recording.run)
        record->as.recording.run = run_name_of(record->as.recording.name);
}

#endif
