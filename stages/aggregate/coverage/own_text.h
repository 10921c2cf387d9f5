/* The text of a file that one image was built from, where a profile has several. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_OWN_TEXT_H
#define TRACEMILL_AGGREGATE_COVERAGE_OWN_TEXT_H

#include "pipeline/stream/profile.h"

struct own_text {
    struct bytes text; /* borrowed; empty if it is not at hand */
    /* For each of its lines, that of the shown text, or 0. NULL if it is the shown one. */
    uint64_t *shown_lines;
    size_t line_count;
};

struct own_text own_text_of(const struct profile *profile, const char *image, const char *file);
void own_text_free(struct own_text *text);

/* 0 if the shown text lacks the line. */
static inline uint64_t own_text_shown_line(const struct own_text *text, uint64_t line) {
    return !text->shown_lines ? line : line <= text->line_count ? text->shown_lines[line] : 0;
}

#endif
