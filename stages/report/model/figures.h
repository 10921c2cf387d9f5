/* One night as a table: metrics by total, run, image, file, function and data type. It holds no
 * address or build ID. All its strings are interned. A zeroed table is empty. */
#ifndef TRACEMILL_REPORT_MODEL_FIGURES_H
#define TRACEMILL_REPORT_MODEL_FIGURES_H

#include "pipeline/analysis/metrics.h"
#include "pipeline/analysis/runs.h"
#include "pipeline/base/words.h"
#include "stages/report/model/catalog.h"

/* A target's level is an enum coverage_level, or one of these. */
enum { LEVEL_RUN = LEVEL_FUNCTION + 1, LEVEL_TYPE, LEVEL_FIELD, LEVEL_COUNT };

/* What repeats show of a value's noise. All zeros without them. */
struct scatter {
    double variance;       /* of the value, which is their mean */
    double single;         /* of one repeat */
    double paced_variance; /* of the mean, once the machine's pace in each repeat is divided out */
    double freedom;
};

/* The degrees of freedom of a sum of two variances. */
double freedom_of_sum(double left, double left_freedom, double right, double right_freedom);

struct reading {
    const struct metric *metric;
    const char *source;
    struct amount amount;
    struct scatter scatter;
};

/* What is measured. The names that its level does not use are empty. */
struct target {
    unsigned level;
    /* A function with a file is one target whatever images hold it. `image` is then the first. */
    const char *image, *file;
    const char *name;              /* of a function, run, type or field */
    size_t index;                  /* in its table */
    const struct subject *subject; /* in the catalog that it came from; may be NULL */
    uint64_t line;                 /* where a function starts */
    bool has_names;                /* of an image: its functions are known */
    bool is_named, has_gaps;       /* of a run, as in struct run */
    struct words other_images;
    VEC(struct reading) readings;
};

/* How one source was recorded. Empty text is unknown for `cpu`, and otherwise none. */
struct setup {
    const char *source, *cpu, *period, *filters;
};

struct figures {
    VEC(struct target *) targets;
    struct table by_name, holders; /* the latter by target and image */
    VEC(struct setup) setups;
    uint64_t rules;       /* enum coverage_rules */
    bool has_gaps;        /* counts from trace are lower bounds */
    bool lacks_samples;   /* and so are the sums of samples */
    bool lacks_runs;      /* that the baseline has, so its coverage is a lower bound */
    bool is_spe_filtered; /* so there are no rates */
    bool is_pooled;       /* its sums are those of its recordings, and not the profile's own */
    bool has_repeats, has_types;
    bool has_type_costs; /* they are not known for only some of the runs */
    size_t run_count;
    const char *run_set; /* equal in two nights that have the same runs; NULL if it is not known */
};

/* Finds the target, or adds it. */
struct target *figures_target(struct figures *figures, unsigned level, const char *image,
                              const char *file, const char *name);
/* The same for a target of another table. */
struct target *figures_adopt(struct figures *figures, const struct target *other);
/* Puts the targets from that index on in order, the heaviest first. */
void figures_rank_from(struct figures *figures, size_t first);
/* These give NULL if there is none. */
const struct target *figures_find(const struct figures *figures, unsigned level, const char *image,
                                  const char *file, const char *name);
const struct target *figures_same(const struct figures *figures, const struct target *other);

/* Adds to the target's reading, and returns it; NULL if the amount has no whole. `source` may be
 * NULL for a metric that has only one. */
struct reading *target_add(struct target *target, const struct metric *metric, const char *source,
                           struct amount amount);
/* The same, with the noise of the sum. */
void target_add_reading(struct target *target, const struct reading *reading);
/* The reading that says most of what the target costs, or NULL. */
const struct reading *target_lead(const struct target *target);
/* NULL if the target is NULL or has no such reading. */
struct reading *target_reading(const struct target *target, const struct metric *metric,
                               const char *source);
/* The same for the total. */
struct reading *figures_total_reading(const struct figures *figures, const struct metric *metric,
                                      const char *source);
/* "the whole run", or the last part of its name. */
const char *target_title(const struct target *target);

const char *target_level_name(unsigned level);
/* Whether the amount of an image or a run is the total, and so says nothing new. */
bool figures_repeat_total(const struct figures *figures, const struct target *target,
                          const struct reading *reading);
/* Whether the recording's filter leaves the metric no meaning. */
bool figures_are_filtered(const struct figures *figures, const struct metric *metric);

enum shortfall { LACKS_NOTHING, LACKS_TRACE, LACKS_SAMPLES, LACKS_RUNS };

/* Why the true figure may be higher. `target` is of any table, or NULL for the total. */
enum shortfall figures_shortfall(const struct figures *figures, const struct target *target,
                                 const struct metric *metric, const char *source);
void figures_free(struct figures *figures);

/* harvest.c: fills the table from a profile, in the catalog's order if that is settled. All but
 * coverage leaves out the runs whose names are keys of `left_out`. Even an empty table there makes
 * it count as it would with some left out, so that two nights are counted alike. */
void figures_harvest(struct figures *figures, struct catalog *catalog,
                     const struct table *left_out);

/* run_figures.c: part of that. It adds the heaviest first. */
void figures_add_runs(struct figures *figures, struct catalog *catalog, const struct runs *runs);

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
