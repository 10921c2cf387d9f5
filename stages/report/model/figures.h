/* One run as a table: metrics by total, image, file and function. It holds no address or build ID.
 * All its strings are interned. A zeroed table is empty. */
#ifndef TRACEMILL_REPORT_MODEL_FIGURES_H
#define TRACEMILL_REPORT_MODEL_FIGURES_H

#include "pipeline/analysis/metrics.h"
#include "stages/report/model/catalog.h"

struct reading {
    const struct metric *metric;
    const char *source;
    struct amount amount;
};

/* What is measured. The names that its level does not use are empty. */
struct target {
    enum coverage_level level;
    const char *image, *file, *function;
    size_t index;                  /* in its table */
    const struct subject *subject; /* in the catalog that it came from; may be NULL */
    uint64_t line;                 /* where a function starts */
    bool has_names;                /* of an image: its functions are known */
    VEC(struct reading) readings;
};

/* How one source was recorded. Empty text is unknown for `cpu`, and otherwise none. */
struct setup {
    const char *source, *cpu, *period, *filters;
};

struct figures {
    VEC(struct target *) targets;
    struct table by_name;
    VEC(struct setup) setups;
    uint64_t rules;       /* enum coverage_rules */
    bool has_gaps;        /* counts from trace are lower bounds */
    bool is_spe_filtered; /* so there are no rates */
};

/* Finds the target, or adds it. */
struct target *figures_target(struct figures *figures, enum coverage_level level, const char *image,
                              const char *file, const char *function);
/* NULL if there is none. */
const struct target *figures_find(const struct figures *figures, enum coverage_level level,
                                  const char *image, const char *file, const char *function);
/* Adds to the target's reading. `source` may be NULL for a metric that has only one. */
void target_add(struct target *target, const struct metric *metric, const char *source,
                struct amount amount);
/* NULL if the target is NULL or has no such reading. */
struct reading *target_reading(const struct target *target, const struct metric *metric,
                               const char *source);
/* "the whole run", or the last part of its name. */
const char *target_title(const struct target *target);

const char *target_level_name(enum coverage_level level);
/* Whether an image's amount is all of the run's, and so says nothing new. */
bool figures_repeat_total(const struct figures *figures, const struct target *target,
                          const struct reading *reading);
/* Whether the recording's filter leaves the metric no meaning. */
bool figures_are_filtered(const struct figures *figures, const struct metric *metric);
void figures_free(struct figures *figures);

/* harvest.c: fills the table from a profile, in the catalog's order if that is settled. */
void figures_harvest(struct figures *figures, struct catalog *catalog);

/* setups.c */
void figures_add_setups(struct figures *figures, const struct profile *profile);
const struct setup *figures_setup(const struct figures *figures, const char *source);
/* NULL if the two runs recorded that source alike; else a sentence that says how they differ. */
const char *figures_mismatch(const struct figures *before, const struct figures *after,
                             const char *source);
/* Whether the metric's figures were made under different rules, and so cannot be compared. */
static inline bool figures_differ_in_rules(const struct figures *before,
                                           const struct figures *after,
                                           const struct metric *metric) {
    return metric->kind == KIND_COVERAGE && before->rules != after->rules;
}

#endif
