/* Which runs executed an address, from their footprints. */
#ifndef TRACEMILL_ANALYSIS_RUN_INDEX_H
#define TRACEMILL_ANALYSIS_RUN_INDEX_H

#include "pipeline/analysis/run_set.h"
#include "pipeline/analysis/runs.h"
#include "pipeline/base/address_set.h"
#include "pipeline/base/table.h"

/* A profile's runs, and the run of each recording. */
struct suite {
    const struct profile *profile;
    struct runs runs;
    struct table numbers; /* recording's id → run */
    size_t set_size;
};

void suite_open(struct suite *suite, const struct profile *profile);
/* NO_RUN if the profile lacks that recording. */
size_t suite_run_of(const struct suite *suite, const char *recording);
/* The runs that hit a line, a function or an outcome that is in scope and was hit. */
struct bytes suite_runs_of_line(const struct suite *suite, const struct line_record *line);
struct bytes suite_runs_of_function(const struct suite *suite,
                                    const struct source_function_record *function);
struct bytes suite_runs_of_outcome(const struct suite *suite, const struct outcome_record *outcome);
void suite_free(struct suite *suite);

/* Appends a footprint's spans or ways, which are in order. */
void footprint_read(struct bytes stored, struct address_set *spans);

/* One image's addresses, cut wherever the set of runs changes. */
struct run_index {
    VEC(uint64_t) starts;
    uint8_t *sets;
    size_t set_size;
};

enum footprint_part { FOOTPRINT_CODE, FOOTPRINT_WAYS };

struct run_index run_index_of(const struct suite *suite, const char *image,
                              enum footprint_part part);
/* Borrowed from the index. */
struct bytes run_index_at(const struct run_index *index, uint64_t address);
/* Adds the runs that executed anything from `start` to just before `end`. */
void run_index_gather(const struct run_index *index, uint64_t start, uint64_t end, uint8_t *set);
void run_index_free(struct run_index *index);

#endif
