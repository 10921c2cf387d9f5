/* SPE figures as the summary and the pages show them. */
#ifndef TRACEMILL_REPORT_TOPICS_SPE_FIGURES_H
#define TRACEMILL_REPORT_TOPICS_SPE_FIGURES_H

#include "pipeline/stream/spe_figures.h"
#include "stages/report/html/site.h"

enum miss { MISS_L1D, MISS_LLC, MISS_TLB, MISS_BRANCH, MISS_REMOTE, MISS_KINDS };

struct miss_kind {
    const char *key, *brief, *heading, *plural, *denominator;
    size_t offset; /* of its count, which its denominator follows */
};

extern const struct miss_kind miss_kinds[MISS_KINDS];

/* A rate with a smaller denominator is marked, and one with fewer misses makes no finding. */
enum { FEW_SAMPLES = 30, FEW_MISSES = 10 };
/* With a smaller share, a function or a line is no finding. */
#define NOTABLE_SHARE 0.2

static inline uint64_t figure_at(const struct spe_figures *figures, size_t offset) {
    return *(const uint64_t *)((const char *)figures + offset);
}

static inline uint64_t figures_misses(const struct spe_figures *figures, enum miss kind) {
    return figure_at(figures, miss_kinds[kind].offset);
}

static inline double figures_share(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

/* `share` is cut to 1. */
static inline uint64_t figures_scale(uint64_t whole, double share) {
    return share < 1 ? (uint64_t)((double)whole * share) : whole;
}

/* They add up to the total. For a load, execution is the wait for memory. */
struct latency_parts {
    uint64_t issue, translation, execution;
};

struct latency_parts figures_split_latency(const struct spe_figures *figures);

/* With Wilson's 95% interval. */
struct rate {
    bool is_known;
    uint64_t count, of;
    double value, low, high;
};

struct rate figures_rate(const struct spe_figures *figures, enum miss kind);

/* Those of all samples; NULL if the profile has none. */
const struct spe_figures *figures_total(const struct profile *profile);
/* What the samples stand for. False unless every period is known. */
bool figures_estimate(const struct profile *profile, struct spe_figures *scaled);
/* Adds nothing for a kind that was not sampled. `total` is the run's count of that kind. */
void figures_describe_rate(struct rate rate, uint64_t total, cJSON *parent, const char *key);
/* Adds the figures to `item`, and returns it. */
cJSON *figures_describe(const struct report *report, const struct spe_figures *figures,
                        cJSON *item);
/* Adds {function, image, address, link, file, line, line_link, inlined} to `item`. */
void figures_describe_code(struct report *report, const char *image, uint64_t address, cJSON *item);
/* "ledger.c:65", or else "main+0x10". The string is interned. */
const char *figures_name_code(struct report *report, const char *image, uint64_t address);
const char *figures_link_to_code(struct report *report, const char *image, uint64_t address);

/* The entry that the instructions of one line share. One without a line has its own. */
struct table_entry *figures_entry_of_line(struct report *report, struct table *lines,
                                          const struct spe_instruction_record *instruction);

/* Something with figures that may get a row in a table. */
struct entry {
    const void *record;
    struct spe_figures figures;
    size_t order; /* settles ties */
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

void entries_add(struct entries *entries, const void *record, const struct spe_figures *figures);
/* The highest first, by the figure at that offset. */
void entries_sort(struct entries *entries, size_t offset);
/* Keeps the `most` with the highest latency, and the first few for each kind of miss. */
void entries_keep_notable(struct entries *entries, size_t most);

#endif
