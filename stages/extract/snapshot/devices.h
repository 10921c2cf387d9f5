/* The devices of a snapshot folder: cores with their memory dumps, and trace sources. */
#ifndef TRACEMILL_EXTRACT_SNAPSHOT_DEVICES_H
#define TRACEMILL_EXTRACT_SNAPSHOT_DEVICES_H

#include "pipeline/analysis/problems.h"
#include "pipeline/stream/profile.h"
#include "stages/extract/snapshot/ini.h"

struct trace_source {
    const char *name; /* folded, as by ini_fold() */
    struct trace_unit_record unit;
};

struct devices {
    VEC(const char *) cores;
    VEC(struct trace_source) sources;
    VEC(struct map_record) dumps;
    const char *core_type;
};

/* Reads the devices that snapshot.ini lists, and adds what is missing to `problems`. */
void devices_read(struct devices *devices, const char *folder, const struct ini *snapshot,
                  struct profile *problems);
void devices_free(struct devices *devices);

/* A file that an INI file names, below the folder whatever the name says. */
const char *snapshot_file(const char *folder, const char *name);
void snapshot_report_missing(struct profile *problems, enum problem_cause cause, const char *what,
                             const char *name);

#endif
