/* What the comparison, trends and gates topics share. */
#ifndef TRACEMILL_REPORT_COMPARE_NIGHTLY_H
#define TRACEMILL_REPORT_COMPARE_NIGHTLY_H

#include "stages/report/compare/changes.h"
#include "stages/report/compare/gates/gates.h"
#include "stages/report/html/report.h"

enum baseline_state { BASELINE_NOT_ASKED, BASELINE_ABSENT, BASELINE_DAMAGED, BASELINE_READ };

/* A line that has code in both runs, and ran in only one. */
struct line_change {
    const char *file;
    uint64_t line, old_line, count_before, count;
};

struct baseline {
    enum baseline_state state;
    const char *fault; /* why it is damaged */
    struct profile profile;
    struct catalog catalog;
    struct figures figures;
    struct changes changes;
    VEC(struct line_change) lines;
    struct table line_marks;     /* by file and line: the word for its margin */
    bool has_lines_without_text; /* some were matched by their place in a function */
};

struct nightly {
    struct figures figures;
    struct baseline baseline;
    struct history history;
    const char *history_fault; /* why this night cannot be added */
    struct gates gates;
    struct words warnings; /* for standard error */
};

/* Sets `report->nightly`, if an option calls for it. Fails for a mistake in the gates. */
bool nightly_open(struct report *report);
/* Reads the baseline and the history, once the catalog is settled. */
void nightly_prepare(struct report *report);
/* Adds the night to the history, once the report is in place. */
bool nightly_finish(struct report *report);
void nightly_close(struct report *report);

/* The page that shows one of this run's targets, or NULL. */
const char *nightly_link(struct report *report, const struct target *target);

/* line_changes.c */
void baseline_compare_lines(struct nightly *nightly, struct catalog *catalog);
/* coverage_changes.c: adds the functions and lines that were lost and gained. */
void baseline_describe_coverage(struct report *report, cJSON *comparison, cJSON *view);
/* flame_change.c: NULL if the baseline has no graph of that event. */
cJSON *baseline_describe_flame(const struct profile *before, const struct profile *after,
                               const struct measure_record *measure, cJSON *parent,
                               const char *key);

#endif
