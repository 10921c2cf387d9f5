/* Which of several merged runs covers what. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_RUN_TALLY_H
#define TRACEMILL_AGGREGATE_COVERAGE_RUN_TALLY_H

#include "pipeline/analysis/run_index.h"

/* A line, a function or an outcome of the source. What it does not need is 0. */
struct covered {
    enum record_type type; /* of its hits */
    const char *file, *origin;
    uint64_t line, decision, way;
};

struct run_tally {
    struct profile *profile;
    struct suite suite;
    /* One for each run. NULL if there is only one, and then these functions do nothing. */
    struct run_coverage_record *figures;
    struct table hits; /* struct covered → set */
    /* Of the image being counted. The indexes are made when they are first needed. */
    const char *image;
    struct run_index code, ways;
    struct bytes last_set; /* of the latest `words` instructions */
    uint64_t words;
};

void run_tally_start(struct run_tally *tally, struct profile *profile);
/* Ends the image before it. NULL ends the last. */
void run_tally_enter(struct run_tally *tally, const char *image);
/* The runs that executed `address`, or went the way whose byte that is. It lasts as the image does.
 */
struct bytes run_tally_at(struct run_tally *tally, uint64_t address);

/* These count machine code in scope: an instruction that ran, a branch, and a function with no
 * source. */
void run_tally_word(struct run_tally *tally, uint64_t address, bool has_line);
void run_tally_branch(struct run_tally *tally, uint64_t address, bool has_line);
void run_tally_bare_function(struct run_tally *tally, uint64_t start, uint64_t end);

/* These runs hit it in one image. */
void run_tally_hit(struct run_tally *tally, struct covered what, struct bytes runs);
/* Adds the record of what is in the totals as hit. Joining may have renumbered an outcome. */
void run_tally_publish(struct run_tally *tally, struct covered what, uint64_t decision,
                       uint64_t way);
/* Adds the RUN_COVERAGE records, and frees the tally. */
void run_tally_finish(struct run_tally *tally);

#endif
