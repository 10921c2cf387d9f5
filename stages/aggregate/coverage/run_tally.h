/* Which of several merged recordings covers what. With one recording, all of this does nothing. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_RUN_TALLY_H
#define TRACEMILL_AGGREGATE_COVERAGE_RUN_TALLY_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"

struct line_probes {
    struct line_probe *items;
    size_t count, capacity;
};

struct run_tally {
    struct profile *profile;
    struct recording_slice recordings;
    struct run_coverage_record *figures; /* one for each recording; NULL if there is only one */
    struct table lines;                  /* file, line → the recordings that hit it */
    /* Of the image being counted. */
    VEC(struct word_probe) words;
    struct line_probes statements, ways;
};

void run_tally_start(struct run_tally *tally, struct profile *profile);
/* An instruction in scope that ran. These come in order of address. */
void run_tally_word(struct run_tally *tally, uint64_t address);
/* Whatever ran at `address`, or went the way whose byte that is, hit this line, which is in scope.
 */
void run_tally_line(struct run_tally *tally, uint64_t address, const struct line_record *line);
void run_tally_end_image(struct run_tally *tally, const char *image);
/* Adds the RUN_COVERAGE and LINE_RUNS records, and frees the tally. */
void run_tally_finish(struct run_tally *tally);

#endif
