/* An earlier report, and how this run differs from it. */
#ifndef TRACEMILL_REPORT_COMPARE_BASELINE_H
#define TRACEMILL_REPORT_COMPARE_BASELINE_H

#include "stages/report/compare/builds.h"
#include "stages/report/compare/line_changes.h"
#include "stages/report/compare/run_pairs.h"

enum baseline_state { BASELINE_NOT_ASKED, BASELINE_ABSENT, BASELINE_DAMAGED, BASELINE_READ };

/* A zeroed one was not asked for. All after `warnings` is empty unless it was read. */
struct baseline {
    enum baseline_state state;
    const char *path; /* of its profile */
    struct words warnings;
    const char *id; /* as a night of a history */
    struct profile profile;
    struct catalog catalog;
    struct run_pairs runs;
    /* Its figures and this run's, both over the runs that they have in common. */
    struct figures figures;
    const struct figures *tonight;
    struct figures recounted;  /* those of `tonight`, unless that is all of this run */
    struct figures of_missing; /* what the missing runs ran */
    struct build_changes builds;
    struct changes changes;
    struct line_changes lines;
};

/* Sets only `path`, `profile` and `warnings`. `given` is a report folder or a profile. */
enum baseline_state baseline_read(struct baseline *baseline, const char *given);
/* Reads it too. The others are this run's. */
void baseline_compare(struct baseline *baseline, const char *path, struct catalog *catalog,
                      const struct figures *figures, const struct history *history);
void baseline_free(struct baseline *baseline);

#endif
