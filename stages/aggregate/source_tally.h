/* The source lines and source functions of one image, while its code is being counted. */
#ifndef TRACEMILL_AGGREGATE_SOURCE_TALLY_H
#define TRACEMILL_AGGREGATE_SOURCE_TALLY_H

#include "stages/aggregate/derivation.h"

struct line_tally {
    struct line_record line;
    bool in_scope;
    /* The last function that had a statement on the line, and the last in which one ran. */
    const struct function_record *counted_in, *hit_in;
};

struct source_tally {
    struct derivation *derivation;
    const struct image_record *image;
    struct table lines, functions;
};

/* The result stays where it is until source_tally_finish(). */
struct line_tally *source_tally_line(struct source_tally *tally, const char *file, uint64_t line);
/* Adds one copy of a function that was traced. */
void source_tally_copy(struct source_tally *tally, struct source_function_record copy);
/* Hands the records to the derivation, and adds their figures to `by_scope[in scope]`. */
void source_tally_finish(struct source_tally *tally, struct coverage_record *by_scope);

#endif
